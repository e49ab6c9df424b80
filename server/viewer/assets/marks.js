// Computes where listed changes are in force.

import {parseSeconds} from './formatting.js';
import {IntervalSet, makeUnitInterval} from './intervals.js';

/** @import {Shape, Target, MapGeometry} from './geometry.js' */
/** @import {Interval} from './intervals.js' */
/** @import {Change, Cover} from './messages.js' */

/**
 * @typedef {object} Mark What is in force of one change.
 * @property {Change} change
 * @property {string} kind Names its colour.
 * @property {Shape} shape
 * @property {() => Interval[]} getIntervals
 *
 * @typedef {{name: string, changes: Change[], marks: Mark[], expiresAt?: number}} Layer
 */

/** @param {Change} change */
function getKind({clear, blocked, open, factor = 0}) {
  if (clear) return 'cleared';
  if (blocked) return 'closed';
  if (open) return 'opened';
  return factor > 1 ? 'expensive' : 'cheaper';
}

/** @type {(changes?: Change[], covers?: Cover[]) => Target[]} */
export const attachCovers = (changes = [], covers = []) => changes.map((change, index) => ({...covers[index], change}));

/**
 * For each target, the intervals that no later target replaces; undefined if none is replaced.
 * @param {Target[]} targets Of one layer, oldest first.
 * @param {MapGeometry} geometry
 */
function findRemainders(targets, geometry) {
  const covered = new IntervalSet();
  // On a graph, only a blocked area leaves in force an earlier change to a whole edge.
  const replacedKeys = new Set();
  return targets.toReversed().map((target) => {
    const {area, blocked} = target.change;
    const stated = geometry.getIntervals(target);
    const remainder = geometry.isGrid || area
      ? stated.flatMap((interval) => covered.subtractFrom(interval))
      : stated.filter(({key}) => !replacedKeys.has(key));
    for (const interval of stated) {
      covered.add(interval);
      if (!(area && blocked)) replacedKeys.add(interval.key);
    }
    const isWhole = remainder.length === stated.length &&
      remainder.every(({key, from, to}, i) => key === stated[i].key && from === stated[i].from && to === stated[i].to);
    return isWhole ? undefined : remainder;
  }).reverse();
}

/**
 * @param {Target[]} targets Of one layer, oldest first.
 * @param {MapGeometry} geometry
 * @returns {Mark[]}
 */
export function resolveMarks(targets, geometry) {
  const active = targets.filter(({change, edges, station, truncated}) =>
    !change.dormant && (geometry.isGrid || edges || truncated || station !== undefined));
  const kinds = active.map(({change}) => getKind(change));
  // Overlaps among changes of one kind do not affect the rendering.
  const remainders = new Set(kinds).size > 1 ? findRemainders(active, geometry) : [];
  return active.flatMap((target, index) => {
    const remainder = remainders[index];
    if (kinds[index] === 'cleared' || remainder?.length === 0) return [];
    const getIntervals = () => remainder ?? geometry.getIntervals(target);
    return [{change: target.change, kind: kinds[index], shape: geometry.getShape(target, remainder), getIntervals}];
  });
}

/**
 * @param {Target[]} targets As listed.
 * @param {MapGeometry} geometry
 * @returns {Layer[]}
 */
export function resolveLayers(targets, geometry) {
  return [...Map.groupBy(targets, ({change}) => change.layer ?? '')].map(([name, members]) => {
    const changes = members.map(({change}) => change);
    const {ttl} = changes[0];
    return {name, changes, marks: resolveMarks(members, geometry), expiresAt: ttl ? Date.now() + parseSeconds(ttl) * 1000 : undefined};
  });
}

/**
 * The names of the layers that have a mark of `kind` on any of `intervals`.
 * @param {Layer[]} layers
 * @param {string} kind
 * @param {Interval[]} intervals
 * @param {MapGeometry} geometry
 */
export function findCoveringLayers(layers, kind, intervals, geometry) {
  // No vehicle can pass through an edge that is closed anywhere.
  const region = new IntervalSet(geometry.isGrid ? intervals : intervals.map(({key}) => makeUnitInterval(key)));
  const isMatch = (/** @type {Mark} */ mark) => mark.kind === kind && mark.getIntervals().some((one) => region.intersects(one));
  return layers.filter(({marks}) => marks.some(isMatch)).map(({name}) => name);
}
