// Formats numbers and API values for display.

/** @import {Algorithm, Location, Route} from './messages.js' */

const COUNT_FORMAT = new Intl.NumberFormat('en');
const THREE_DIGIT_FORMAT = new Intl.NumberFormat('en', {maximumSignificantDigits: 3});
const FIVE_DIGIT_FORMAT = new Intl.NumberFormat('en', {maximumSignificantDigits: 5});

/** @type {Record<string, string>} */
const OUTCOMES = {
  OUTCOME_FOUND: 'driving',
  OUTCOME_PARTIAL: 'next moves only',
  OUTCOME_NO_ROUTE: 'no route',
  OUTCOME_BUDGET_EXHAUSTED: 'out of budget',
  OUTCOME_START_BLOCKED: 'start blocked',
  OUTCOME_GOAL_BLOCKED: 'goal blocked',
  OUTCOME_COMMITMENT_BLOCKED: 'lane blocked',
};

/** @type {(outcome?: string) => string} */
export const formatOutcome = (outcome) => OUTCOMES[outcome ?? ''] ?? 'not planned';

/** @type {(outcome?: string) => boolean} */
export const isDrivable = (outcome) => outcome === 'OUTCOME_FOUND' || outcome === 'OUTCOME_PARTIAL';

/** @type {(count: number, noun?: string) => string} */
export const formatCount = (count, noun) =>
  COUNT_FORMAT.format(count) + (noun ? ` ${noun}${count === 1 ? '' : 's'}` : '');

/** @type {(number: number) => string} */
export const formatNumber = (number) => FIVE_DIGIT_FORMAT.format(number);

/** @type {(route: Route) => number} */
export const getExpansionCount = (route) => Number(route.stats?.expansions ?? 0);

/** @type {(duration?: string) => number} */
export const parseSeconds = (duration) => parseFloat(duration ?? '0');

/**
 * Rounded up, so that it remains an upper bound.
 * @param {number} [bound]
 */
export function formatBound(bound) {
  if (bound === undefined) return 'none';
  return bound === 1 ? 'optimal' : `≤ ${(Math.ceil(bound * 100) / 100).toFixed(2)}×`;
}

/** @param {Route} route */
export function formatSearchTime(route) {
  const seconds = parseSeconds(route.stats?.searchTime);
  if (seconds < 1e-3) return `${THREE_DIGIT_FORMAT.format(seconds * 1e6)} µs`;
  return seconds < 1 ? `${THREE_DIGIT_FORMAT.format(seconds * 1e3)} ms` : `${THREE_DIGIT_FORMAT.format(seconds)} s`;
}

/** @param {number} seconds */
export function formatDuration(seconds) {
  if (seconds < 100) return `${Math.max(0, Math.round(seconds))} s`;
  if (seconds < 6000) return `${Math.round(seconds / 60)} min`;
  return seconds < 2e5 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86400)} days`;
}

/** @type {(algorithms: Algorithm[], id?: string) => string} */
export const formatAlgorithm = (algorithms, id) => algorithms.find((algorithm) => algorithm.id === id)?.title ?? '';

/** @param {Location} location */
export function formatLocation({cell, point, node, station, onEdge, level}) {
  if (cell) return `${cell.x ?? 0}, ${cell.y ?? 0}`;
  if (point) return `${(point.x ?? 0).toFixed(2)}, ${(point.y ?? 0).toFixed(2)} m${level ? ` on ${level}` : ''}`;
  if (onEdge) return `${Math.round((onEdge.fraction ?? 0) * 100)}% along ${onEdge.edge}`;
  return node ?? station ?? '';
}
