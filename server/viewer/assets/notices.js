// Messages about the results of the operator's actions.

import {createElement, getElement} from './dom.js';

const TOAST_DURATION_MS = 6000;

let toastTimer = 0;

/** @param {string} [state] Hides it only if it has this state. */
export function hideToast(state) {
  if (!state || getElement('toast').classList.contains(state)) getElement('toast').hidden = true;
}

/**
 * Replaces the message about the previous action.
 * @param {string} text
 * @param {{state?: 'done' | 'pending' | 'failed', undo?: () => void}} [options] Only 'done' times out.
 */
export function showToast(text, {state = 'done', undo} = {}) {
  const box = getElement('toast');
  box.replaceChildren(createElement('span', '', text));
  box.className = `float ${state}`;
  box.hidden = false;
  if (state === 'failed') box.appendChild(createElement('button', '', 'Dismiss')).onclick = () => hideToast();
  if (undo) {
    box.appendChild(createElement('button', '', 'Undo')).onclick = () => {
      hideToast();
      undo();
    };
  }
  clearTimeout(toastTimer);
  if (state === 'done') toastTimer = setTimeout(hideToast, TOAST_DURATION_MS);
}

/**
 * Adds a message that no other replaces. It stays until `controller` aborts, which Dismiss does.
 * @param {string} text
 * @returns {HTMLElement} The element that holds the text.
 */
export function addWarning(text, controller = new AbortController()) {
  const label = createElement('span', '', text);
  const button = createElement('button', '', 'Dismiss');
  const row = getElement('warnings').appendChild(createElement('p', 'float failed', label, button));
  button.onclick = () => controller.abort();
  controller.signal.addEventListener('abort', () => row.remove());
  return label;
}
