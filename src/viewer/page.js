// What every part of the page shows: text, progress, errors and the last command.

export const element = id => document.getElementById(id);

export const counted = (count, one, many = `${one}s`) =>
  `${count.toLocaleString('en')} ${count === 1 ? one : many}`;

/** As much of an ID as the daemon needs. */
export const shortId = ({ id }) => id.slice(0, 12);

export const rounded = (value, digits = 4) => Number(value.toPrecision(digits));

/** Rounds a position finely enough for a mesh of that `size`, however far from zero it lies. */
export function roundedAt(size, vector, digits) {
  const decimals = Math.min(Math.max(digits - Math.ceil(Math.log10(size)), 0), 100);
  return vector.map(value => Number(value.toFixed(decimals)));
}

/** Fills a <dl>, leaving out facts that are undefined. */
export function showFacts(list, facts) {
  const make = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
  list.replaceChildren(...Object.entries(facts).filter(([, value]) => value !== undefined)
    .flatMap(([name, value]) => [make('dt', name), make('dd', value)]));
}

export function showCommand(command) {
  element('curl').textContent = command;
  element('copy').textContent = 'Copy';
}

export function showError(error) {
  if (error.name === 'AbortError') return;
  element('error-text').textContent = error.message;
  element('error').hidden = false;
}

const running = new Set();

function showProgress() {
  const latest = [...running].at(-1);
  element('busy').hidden = !latest;
  element('busy-text').textContent = latest?.label ?? '';
  if (latest?.share === undefined) element('progress').removeAttribute('value');
  else element('progress').value = latest.share;
}

/** Shows `label` while `work(report)` runs, and then its error if it fails. */
export async function act(label, work) {
  const state = { label };
  const report = (newLabel, share) => {
    Object.assign(state, { label: newLabel, share });
    showProgress();
  };
  running.add(state);
  element('error').hidden = true;
  showProgress();
  try {
    await work(report);
  } catch (error) {
    showError(error);
  } finally {
    running.delete(state);
    showProgress();
  }
}

element('dismiss').onclick = () => { element('error').hidden = true; };

element('copy').onclick = async () => {
  // Pages served over plain HTTP from another machine have no clipboard.
  getSelection().selectAllChildren(element('curl'));
  const copied = await navigator.clipboard?.writeText(element('curl').textContent)
    .then(() => true, () => false);
  element('copy').textContent = copied ? 'Copied' : 'Selected';
};
