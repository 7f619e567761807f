// The menu of stored meshes and scenes, and uploads to it.
import { act, element, shortId } from './page.js';
import { asJson, perform, send, showCurl } from './service.js';

const COLLECTIONS = { mesh: 'meshes', scene: 'scenes' };
const MOST_LISTED = 1000;

export const titleOf = summary => summary.name || shortId(summary);

/** Calls `onOpen` with the summary, and its `kind`, of each mesh or scene that the user opens. */
export function attachLibrary(onOpen) {
  const menu = element('stored');
  let latest = 0; // so that a slow upload does not replace what was opened after it

  function list(kind, summary) {
    const path = `${COLLECTIONS[kind]}/${summary.id}`;
    if (!menu.querySelector(`option[value="${path}"]`)) {
      element(`stored-${COLLECTIONS[kind]}`).append(new Option(titleOf(summary), path));
    }
    menu.disabled = false;
    return path;
  }

  async function open(kind, request) {
    const turn = ++latest, summary = await request, path = list(kind, summary);
    if (turn !== latest) return;
    menu.value = path;
    history.replaceState(null, '', `#${path}`);
    onOpen({ ...summary, kind });
  }

  const openPath = path => open(path.startsWith('scenes/') ? 'scene' : 'mesh', perform(path));
  const linkedPath = () => location.hash.match(/^#((meshes|scenes)\/[0-9a-f]+)$/)?.[1];

  function upload(file) {
    if (!file) return;
    act(`Uploading ${file.name}`, async report => {
      const path = `meshes?name=${encodeURIComponent(file.name)}`;
      const onUpload = share => share < 1 ? report(`Uploading ${file.name}`, share)
        : report(`Reading ${file.name}`);
      showCurl(path, '--data-binary', `@${file.name}`);
      await open('mesh', send(path, { body: file, onUpload }).then(asJson));
    });
  }

  menu.onchange = () => act('Opening', () => openPath(menu.value));
  window.onhashchange = () => linkedPath() && act('Opening', () => openPath(linkedPath()));
  element('open').onclick = () => element('file').click();
  element('file').onchange = ({ target }) => {
    upload(target.files[0]);
    target.value = '';
  };
  document.ondragover = document.ondragleave = document.ondrop = event => {
    event.preventDefault();
    document.body.classList.toggle('dropping', event.type === 'dragover');
    if (event.type === 'drop') upload(event.dataTransfer.files[0]);
  };

  act('Listing the store', async () => {
    for (const [kind, collection] of Object.entries(COLLECTIONS)) {
      const page = asJson(await send(`${collection}?limit=${MOST_LISTED}`));
      for (const summary of page[collection]) if (!summary.damaged) list(kind, summary);
    }
    if (latest) return;
    const first = linkedPath() ?? menu.options[0]?.value;
    if (first) await openPath(first);
    else showCurl('meshes', '--data-binary', '@mesh.obj');
  });
}
