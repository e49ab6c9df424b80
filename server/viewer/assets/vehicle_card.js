import {callApi, Code, hasCode} from './api.js';
import {DiagnosisView} from './diagnosis_view.js';
import {createElement, getElement, setText} from './dom.js';
import {drawPin} from './drawing.js';
import * as text from './formatting.js';
import {drawMarks} from './layers.js';
import {attachCovers, resolveLayers} from './marks.js';
import {poll} from './polling.js';

/** @import {LayerLinks} from './diagnosis_view.js' */
/** @import {MapGeometry, View} from './geometry.js' */
/** @import {Mark} from './marks.js' */
/** @import {Algorithm, Details, Position} from './messages.js' */

const PERIOD_MS = 400;
// Listing a session's private changes takes time linear in their number.
const CHANGES_PERIOD_MS = 2000;

/** @type {Record<string, string>} */
const REASONS = {
  REASON_UPDATE: 'its own update',
  REASON_COSTS_CHANGED: 'costs changed',
  REASON_IMPROVED: 'improved, or read',
};

/** @type {(className: string, rows: Record<string, string>) => HTMLElement} */
const createTable = (className, rows) => createElement('dl', className,
  ...Object.entries(rows).flatMap(([term, value]) => [createElement('dt', '', term), createElement('dd', '', value)]));

/**
 * @param {Details} details
 * @param {Algorithm[]} algorithms
 */
function renderDetails({trip, newest, replan, replanReason = '', sinceReplan, hasStream, misfit}, algorithms) {
  const parts = [];
  const goals = trip.goals ?? [];
  if (newest && text.isDrivable(newest.outcome)) {
    const unit = trip.options?.vehicle?.maxSpeed ? ' s' : '';
    parts.push(createTable('figures', {Cost: text.formatNumber(newest.cost ?? 0) + unit, Bound: text.formatBound(newest.bound)}));
  } else {
    parts.push(createTable('figures', {State: text.formatOutcome(newest?.outcome)}));
  }
  parts.push(createTable('', {
    Position: text.formatLocation(trip.position ?? {}),
    Goal: text.formatLocation(goals[0] ?? {}) + (goals.length > 1 ? ' or another' : ''),
  }));
  if (replan) {
    const age = text.parseSeconds(sinceReplan);
    parts.push(
      createTable('ruled', {'Last replan': age < 1 ? 'just now' : `${text.formatDuration(age)} ago`, Why: REASONS[replanReason] ?? ''}),
      createTable('', {
        Algorithm: text.formatAlgorithm(algorithms, replan.algorithm),
        Search: `${text.formatSearchTime(replan)}, ${text.formatCount(text.getExpansionCount(replan), 'expansion')}`,
      }));
  }
  if (newest?.commitmentLifted) parts.push(createElement('p', '', 'Its commitment was lifted: it reported a position off the committed edges.'));
  if (misfit) parts.push(createElement('p', '', misfit));
  else if (!hasStream) parts.push(createElement('p', '', 'It has no stream on this server, so this is the route that it last got here.'));
  return parts;
}

/** The selected vehicle's details, and its goals and private changes on the map. */
export class VehicleCard {
  #geometry;
  /** @type {Details | undefined} */
  #details;
  /** @type {Mark[]} */
  #marks = [];

  /**
   * @param {{map: string, name: string, geometry: MapGeometry, algorithms: Algorithm[]}} subject
   * @param {LayerLinks} links
   * @param {() => void} onChange
   * @param {AbortSignal} signal Closes the card.
   */
  constructor({map, name, geometry, algorithms}, links, onChange, signal) {
    this.#geometry = geometry;
    const diagnosis = new DiagnosisView(links);
    const body = createElement('div');
    setText(getElement('card-name'), name);
    getElement('card-body').replaceChildren(diagnosis.element, body);
    getElement('card').hidden = false;
    signal.addEventListener('abort', () => (getElement('card').hidden = true));

    let changesAt = -Infinity;
    poll(PERIOD_MS, signal, async () => {
      const withChanges = performance.now() - changesAt >= CHANGES_PERIOD_MS;
      try {
        this.#details = await callApi('Vehicle', {map, name, withChanges}, signal);
      } catch (error) {
        // The next frame of the fleet closes the card.
        if (hasCode(error, Code.NOT_FOUND)) return;
        throw error;
      }
      if (withChanges) {
        changesAt = performance.now();
        this.#marks = resolveLayers(attachCovers(this.#details.trip.changes, this.#details.covers), geometry).flatMap(({marks}) => marks);
      }
      body.replaceChildren(...renderDetails(this.#details, algorithms));
      diagnosis.setDiagnosis(this.#details.newest?.diagnosis);
      onChange();
    });
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {View} view
   */
  draw(context, view) {
    drawMarks(context, view, this.#marks);
    const getPoint = (/** @type {Position} */ {place = 0, fraction = 0, east = 0, north = 0}) =>
      this.#geometry.getPosition(place, fraction, east, north);
    for (const position of this.#details?.viaPositions ?? []) drawPin(context, view, getPoint(position), 'V');
    for (const position of this.#details?.goalPositions ?? []) drawPin(context, view, getPoint(position), 'G');
  }
}
