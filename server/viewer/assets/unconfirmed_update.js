// Closures and removals that have had no response. They persist across a
// reconnection, a change of map and a reload of the page.

import {callApi, Code, hasCode} from './api.js';
import {setText} from './dom.js';
import {addWarning, showToast} from './notices.js';
import {poll} from './polling.js';

/** @typedef {{map: string, layer: string, isRemoval: boolean, cause: string}} UpdateRecord */

const STORAGE_KEY = 'replan-unconfirmed';
const CHECK_PERIOD_MS = 1000;

/** @type {Set<UpdateRecord>} */
const records = new Set();

const saveRecords = () => sessionStorage.setItem(STORAGE_KEY, JSON.stringify([...records]));

export class UnconfirmedUpdate {
  #record;
  #controller = new AbortController();
  /** @type {HTMLElement | undefined} */
  #label;
  /** Whether a listing has shown that the update is not in force. */
  #isKnownAbsent = false;

  /** @param {UpdateRecord} record */
  constructor(record) {
    this.#record = record;
    records.add(record);
    saveRecords();
    this.#controller.signal.addEventListener('abort', () => {
      records.delete(record);
      saveRecords();
    });
  }

  /** Removes the warning, since the result is known. */
  markResolved() {
    this.#controller.abort();
  }

  /**
   * Warns until a listing shows the update in force, or the operator dismisses the warning.
   * @param {string} [cause]
   */
  showWarning(cause = this.#record.cause) {
    const {signal} = this.#controller;
    if (signal.aborted) return;
    this.#record.cause = cause;
    saveRecords();
    if (!this.#label) {
      this.#label = addWarning('', this.#controller);
      poll(CHECK_PERIOD_MS, signal, () => this.#checkLayer());
    }
    setText(this.#label, this.#describeState());
  }

  #describeState() {
    const {map, layer, isRemoval, cause} = this.#record;
    const subject = `the layer “${layer}” on “${map}”`;
    if (this.#isKnownAbsent) {
      return isRemoval ? `Not removed: ${cause}. The server still has ${subject}.` : `Not closed: ${cause}. The server lacks ${subject}.`;
    }
    return `It may not have been ${isRemoval ? 'removed' : 'closed'}: ${cause}. Checking ${subject}.`;
  }

  async #checkLayer() {
    const {map, layer, isRemoval} = this.#record;
    try {
      const {page: {changes = []}} = await callApi('ListChanges', {map, layer, pageSize: 100}, this.#controller.signal);
      if (isRemoval ? changes.length === 0 : changes.some(({blocked, dormant}) => blocked && !dormant)) {
        this.markResolved();
        return showToast(isRemoval ? `Removed the layer “${layer}” from “${map}”` : `Closed on “${map}”, as the layer “${layer}”`);
      }
      // The request may still be in flight, so the checks continue.
      this.#isKnownAbsent = true;
    } catch (error) {
      this.#isKnownAbsent = !isRemoval && hasCode(error, Code.NOT_FOUND);
    }
    this.showWarning();
  }
}

/** Shows the warnings that were open when the page was last unloaded. */
export function restoreUnconfirmedUpdates() {
  for (const record of JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? '[]')) new UnconfirmedUpdate(record).showWarning();
}
