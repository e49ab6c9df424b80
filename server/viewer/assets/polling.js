// Polling loops, and the connection state that they report.

import {Code, getErrorMessage, hasCode, tokenStorage} from './api.js';
import {getElement, setText} from './dom.js';

const RETRY_MS = 1000;
const STALE_AFTER_MS = 2000;
// Below STALE_AFTER_MS, so that a slow server that still responds counts as live.
const MAX_BACKOFF_MS = 1000;

/**
 * The delay before the next request, which grows with the duration of the previous one.
 * @param {number} elapsedMs
 */
export const computePollDelay = (elapsedMs) => Math.min(2 * elapsedMs, 3000);

/** @type {Map<object, string>} The current error message of each failing loop. */
const errorsByLoop = new Map();
/** @type {Date | undefined} */
let staleSince;
let lastHeartbeat = new Date();
let heartbeatTimer = 0;
let isHeartbeatOverdue = false;

function showConnectionState() {
  const [problem = isHeartbeatOverdue ? 'the server does not answer' : undefined] = errorsByLoop.values();
  staleSince = problem ? (staleSince ?? lastHeartbeat) : undefined;
  const link = getElement('link');
  link.className = problem ? 'lost' : 'live';
  setText(link, problem ? 'Reconnecting' : 'Live');
  document.body.classList.toggle('stale', !!problem);
  getElement('problem').hidden = !problem;
  if (problem) setText(getElement('problem'), `Not up to date since ${staleSince?.toLocaleTimeString()}: ${problem}`);
}

/** Records a response from the server. Without another in STALE_AFTER_MS, the page is marked as out of date. */
export function recordHeartbeat() {
  lastHeartbeat = new Date();
  isHeartbeatOverdue = false;
  clearTimeout(heartbeatTimer);
  heartbeatTimer = setTimeout(() => {
    isHeartbeatOverdue = true;
    showConnectionState();
  }, STALE_AFTER_MS);
}

/**
 * Resolves once the user has given a token or declined to.
 * @param {string} [note]
 * @returns {Promise<unknown>}
 */
export function promptForToken(note = 'It is kept in this tab only, until the tab is closed.') {
  const dialog = getElement('sign-in', HTMLDialogElement);
  const input = getElement('token', HTMLInputElement);
  if (!dialog.open) {
    setText(getElement('sign-in-note'), note);
    input.value = '';
    getElement('sign-in-form').onsubmit = (event) => {
      event.preventDefault();
      tokenStorage.set(input.value.trim());
      input.value = '';
      dialog.close();
    };
    dialog.showModal();
  }
  return new Promise((resolve) => dialog.addEventListener('close', resolve, {once: true}));
}

/**
 * Runs `step` repeatedly while the page is visible, until `signal` aborts.
 * @param {number} periodMs
 * @param {AbortSignal} signal
 * @param {() => Promise<void>} step
 */
export async function poll(periodMs, signal, step) {
  const loop = {};
  signal.addEventListener('abort', () => errorsByLoop.delete(loop));
  let previousElapsedMs = 0;
  while (!signal.aborted) {
    const start = performance.now();
    const tokenUsed = tokenStorage.get();
    let delayMs;
    try {
      await step();
      errorsByLoop.delete(loop);
      const elapsedMs = performance.now() - start;
      // One slow step, such as loading a map, says little about the server.
      delayMs = Math.max(periodMs - elapsedMs, Math.min(computePollDelay(Math.min(elapsedMs, previousElapsedMs)), MAX_BACKOFF_MS), 1);
      previousElapsedMs = elapsedMs;
    } catch (error) {
      if (signal.aborted) return;
      errorsByLoop.set(loop, getErrorMessage(error));
      delayMs = RETRY_MS;
      if (hasCode(error, Code.UNAUTHENTICATED)) {
        showConnectionState();
        if (tokenUsed === tokenStorage.get()) await promptForToken(tokenUsed ? 'The server refused that token.' : undefined);
        delayMs = 0;
      }
    }
    if (delayMs > 0) showConnectionState();
    await new Promise((resolve) => setTimeout(resolve, delayMs));
    // A hidden page gets no animation frames.
    await new Promise(requestAnimationFrame);
  }
}
