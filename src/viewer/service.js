// Requests to the daemon, the token that they carry, and the curl lines that repeat them.
import { element, showCommand } from './page.js';

const TOKEN_KEY = 'octray-token';
const RETRIES = 3;

const token = () => sessionStorage.getItem(TOKEN_KEY);

// It replaces the link to the OpenAPI document, since a link cannot carry a token.
function showTokenButton() {
  element('change-token').hidden = false;
  element('openapi').hidden = true;
}

let question; // shared by all the requests that wait for a token

/** Resolves to whether the user gave one. */
function askForToken(reason) {
  return question ??= new Promise(resolve => {
    const dialog = element('token-dialog');
    element('token-reason').textContent = reason;
    showTokenButton();
    dialog.returnValue = '';
    dialog.onclose = () => {
      const given = dialog.returnValue === 'given';
      if (given) sessionStorage.setItem(TOKEN_KEY, element('token').value.trim());
      element('token').value = '';
      question = undefined;
      resolve(given);
    };
    dialog.showModal();
  });
}

if (token()) showTokenButton();
element('change-token').onclick = async () => {
  if (await askForToken('It is kept until this tab closes.')) location.reload();
};

// XMLHttpRequest, because fetch cannot tell how much of an upload has gone.
function exchange(path, { body, signal, onUpload }) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const request = new XMLHttpRequest();
    request.open(body ? 'POST' : 'GET', path);
    request.responseType = 'arraybuffer';
    if (token()) request.setRequestHeader('Authorization', `Bearer ${token()}`);
    if (onUpload) request.upload.onprogress = event => onUpload(event.loaded / event.total);
    request.onload = () => resolve(request);
    request.onerror = () => reject(new Error('The server did not answer. Is octrayd running?'));
    request.onabort = () => reject(signal.reason);
    signal?.addEventListener('abort', () => request.abort());
    request.send(body);
  });
}

export const asJson = buffer => JSON.parse(new TextDecoder().decode(buffer));

function failure(reply) {
  const problem = reply.getResponseHeader('Content-Type') === 'application/problem+json'
    ? asJson(reply.response)
    : { detail: `The server answered ${reply.status} ${reply.statusText}` };
  return Object.assign(new Error(problem.detail), { problem });
}

/** Resolves to the reply's bytes. It is a POST if there is a `body`. */
export async function send(path, options = {}) {
  for (let retries = 0; ;) {
    const used = token();
    const reply = await exchange(path, options);
    if (reply.status < 300) return reply.response;
    if ([502, 503].includes(reply.status) && retries++ < RETRIES) {
      const seconds = Number(reply.getResponseHeader('Retry-After')) || 1;
      await new Promise(resolve => setTimeout(resolve, seconds * 1000));
      continue;
    }
    const reason = used ? 'That token was refused.' : 'Ask whoever runs it for one.';
    if (reply.status !== 401 || (used === token() && !await askForToken(reason))) {
      throw failure(reply);
    }
  }
}

const quoted = word => /^[\w@.:/=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

/** Shows the curl line for `path`. The token stays off the screen. */
export function showCurl(path, ...words) {
  const access = token() ? ['-H', '"Authorization: Bearer $OCTRAY_TOKEN"'] : [];
  const url = new URL(path, location.href).href;
  showCommand(['curl', ...access, ...[url, ...words].map(quoted)].join(' '));
}

/** Sends what the user asked for, shows its curl line, and resolves to the JSON reply. */
export async function perform(path, query, signal) {
  const body = query && JSON.stringify(query);
  showCurl(path, ...body ? ['-d', body] : []);
  return asJson(await send(path, { body, signal }));
}
