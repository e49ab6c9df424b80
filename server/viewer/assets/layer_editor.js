// Adds closures and removes layers, and reports what each did.

import {callApi, getErrorMessage, isRejection} from './api.js';
import {getElement} from './dom.js';
import {formatCount} from './formatting.js';
import {attachCovers, findCoveringLayers, resolveMarks} from './marks.js';
import {addWarning, hideToast, showToast} from './notices.js';
import {UnconfirmedUpdate} from './unconfirmed_update.js';

/** @import {MapGeometry} from './geometry.js' */
/** @import {Interval} from './intervals.js' */
/** @import {Layers} from './layers.js' */
/** @import {Mark} from './marks.js' */
/** @import {Change} from './messages.js' */

// An update with no response after this timeout gets a warning.
const RESPONSE_TIMEOUT_MS = 2000;
const MAX_NAMED_LAYERS = 3;

/** @type {(marks: Mark[]) => Interval[]} */
const getClosedIntervals = (marks) => marks.flatMap((mark) => (mark.kind === 'closed' ? mark.getIntervals() : []));

export class LayerEditor {
  #map;
  #watch;
  #geometry;
  #layers;
  /** @type {Map<string, string>} The layer of each closure, by its JSON, so that a repeat adds no second layer. */
  #layerNames = new Map();
  /** @type {Set<string>} The JSON of each update in progress. */
  #pendingUpdates = new Set();

  /**
   * @param {{map: string, watch: string}} layout The server rejects updates once `watch` is out of date.
   * @param {MapGeometry} geometry
   * @param {Layers} layers
   */
  constructor({map, watch}, geometry, layers) {
    this.#map = map;
    this.#watch = watch;
    this.#geometry = geometry;
    this.#layers = layers;
  }

  /**
   * Each closure gets a layer of its own, so that reopening it reopens nothing else.
   * @param {Change[]} closure
   */
  async addClosure(closure) {
    const reason = getElement('close-reason', HTMLInputElement).value.trim() || 'viewer';
    const ttl = getElement('close-time', HTMLSelectElement).value || undefined;
    const key = JSON.stringify([closure, reason, ttl]);
    const layer = this.#layerNames.get(key) ?? `${reason}-${crypto.getRandomValues(new Uint32Array(1))[0].toString(36)}`;
    this.#layerNames.set(key, layer);
    const changes = closure.map((change) => ({...change, layer, ttl}));
    const response = await this.#sendUpdate(layer, changes, false);
    if (!response) return;
    const matchedCount = (response.update?.matchedCounts ?? []).reduce((sum, count) => sum + Number(count), 0);
    if (matchedCount === 0) return showToast('Nothing was closed: the area touches no lane.', {state: 'failed'});

    const marks = resolveMarks(attachCovers(changes, response.covers), this.#geometry);
    const undo = () => this.removeLayer(layer, marks);
    if (this.#isClosedInLayout(getClosedIntervals(marks))) {
      return showToast(`Nothing there was open. The layer “${layer}” on “${this.#map}” keeps it from being opened.`, {state: 'failed', undo});
    }
    const subject = changes[0].edge ? 'the lane' : formatCount(matchedCount, this.#geometry.isGrid ? 'cell' : 'edge');
    showToast(`Closed ${subject} on “${this.#map}”, as the layer “${layer}”`, {undo});
  }

  /**
   * @param {string} layer
   * @param {Mark[]} marks What the layer has in force.
   */
  async removeLayer(layer, marks = this.#layers.findLayer(layer)?.marks ?? []) {
    // A repeat of the closure must not share a layer with a removal that may yet arrive.
    for (const [key, name] of this.#layerNames) {
      if (name === layer) this.#layerNames.delete(key);
    }
    const response = await this.#sendUpdate(layer, [{layer, clear: true}], true);
    if (!response) return;
    const result = response.update
      ? `Removed the layer “${layer}” from “${this.#map}”.`
      : `Nothing was removed: “${this.#map}” no longer has the layer “${layer}”.`;
    const remark = await this.#describeRemainingClosures(getClosedIntervals(marks), response.update?.revision);
    showToast(remark ? `${result} ${remark}` : result, {state: remark || !response.update ? 'failed' : 'done'});
  }

  /**
   * Empty if nothing keeps `intervals` closed.
   * @param {Interval[]} intervals
   * @param {string} [revision] Of the removal.
   */
  async #describeRemainingClosures(intervals, revision) {
    if (intervals.length === 0) return '';
    const isCurrent = await this.#layers.refreshListing(revision).catch(() => false);
    const names = findCoveringLayers(this.#layers.all, 'closed', intervals, this.#geometry);
    if (isCurrent && names.length > 0) {
      const shown = names.slice(0, MAX_NAMED_LAYERS).map((name) => `“${name}”`).join(', ');
      const hiddenCount = names.length - MAX_NAMED_LAYERS;
      return `Still closed there by ${shown}${hiddenCount > 0 ? ` and ${formatCount(hiddenCount)} more` : ''}.`;
    }
    if (!isCurrent || this.#layers.isTruncated) return 'Another layer may still close it.';
    return this.#isClosedInLayout(intervals) ? 'Still closed there by the layout.' : '';
  }

  /**
   * Whether all of `intervals` are walls or locked, and no layer opens any.
   * @param {Interval[]} intervals
   */
  #isClosedInLayout(intervals) {
    return intervals.length > 0 && intervals.every((interval) => this.#geometry.isClosedInLayout(interval)) &&
      findCoveringLayers(this.#layers.all, 'opened', intervals, this.#geometry).length === 0;
  }

  /**
   * Returns the response, or undefined if it showed a warning or the same update is in progress.
   * @param {string} layer
   * @param {Change[]} changes
   * @param {boolean} isRemoval
   */
  async #sendUpdate(layer, changes, isRemoval) {
    const key = JSON.stringify(changes);
    showToast(isRemoval ? 'Removing…' : 'Closing…', {state: 'pending'});
    if (this.#pendingUpdates.has(key)) return undefined;
    this.#pendingUpdates.add(key);
    const map = this.#map;
    const unconfirmed = new UnconfirmedUpdate({map, layer, isRemoval, cause: 'the server has not answered'});
    const timer = setTimeout(() => {
      hideToast('pending');
      this.#pendingUpdates.delete(key);
      unconfirmed.showWarning();
    }, RESPONSE_TIMEOUT_MS);
    try {
      const response = await callApi('UpdateCosts', {map, watch: this.#watch, changes});
      unconfirmed.markResolved();
      return response;
    } catch (error) {
      hideToast('pending');
      if (isRejection(error)) {
        unconfirmed.markResolved();
        addWarning(`Nothing was ${isRemoval ? 'removed' : 'closed'} on “${map}”: ${getErrorMessage(error)}.`);
      } else {
        unconfirmed.showWarning(getErrorMessage(error));
      }
      return undefined;
    } finally {
      clearTimeout(timer);
      this.#pendingUpdates.delete(key);
    }
  }
}
