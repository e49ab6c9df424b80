// What changes cover, as intervals that can be subtracted and intersected.

/** @import {Point} from './geometry.js' */

/**
 * @typedef {object} Interval
 * @property {number | string} key A grid's row or a graph's edge, or a string for a step or a station.
 * @property {number} from A column, or a fraction of the edge.
 * @property {number} to Above `from`, and exclusive.
 */

// As on the server, an area that only meets a cell's border misses the cell.
const CELL_BORDER = 1e-6;

/** @type {(key: number | string) => Interval} */
export const makeUnitInterval = (key) => ({key, from: 0, to: 1});

export class IntervalSet {
  /** @type {Map<number | string, Interval[]>} Sorted and disjoint. */
  #byKey = new Map();

  /** @param {Iterable<Interval>} intervals */
  constructor(intervals = []) {
    for (const interval of intervals) this.add(interval);
  }

  /** @param {Interval} interval */
  add(interval) {
    const {key, from, to} = interval;
    const {list, first, end} = this.#findNeighbours(interval);
    list.splice(first, end - first, first === end
      ? interval
      : {key, from: Math.min(from, list[first].from), to: Math.max(to, list[end - 1].to)});
    this.#byKey.set(key, list);
  }

  /**
   * The parts of `interval` that are not in the set.
   * @param {Interval} interval
   */
  subtractFrom(interval) {
    const {list, first, end} = this.#findNeighbours(interval);
    const bounds = [interval.from, ...list.slice(first, end).flatMap(({from, to}) => [from, to]), interval.to];
    /** @type {Interval[]} */
    const parts = [];
    for (let i = 0; i < bounds.length; i += 2) {
      if (bounds[i] < bounds[i + 1]) parts.push({key: interval.key, from: bounds[i], to: bounds[i + 1]});
    }
    return parts;
  }

  /** @param {Interval} interval */
  intersects(interval) {
    const {list, first, end} = this.#findNeighbours(interval);
    return list.slice(first, end).some(({from, to}) => from < interval.to && to > interval.from);
  }

  toArray() {
    return [...this.#byKey.values()].flat();
  }

  /**
   * The index range of the members that overlap or adjoin the interval.
   * @param {Interval} interval
   */
  #findNeighbours({key, from, to}) {
    const list = this.#byKey.get(key) ?? [];
    let first = 0;
    for (let limit = list.length; first < limit;) {
      const middle = (first + limit) >> 1;
      if (list[middle].to < from) first = middle + 1;
      else limit = middle;
    }
    let end = first;
    while (end < list.length && list[end].from <= to) end++;
    return {list, first, end};
  }
}

/**
 * The cells of a grid that a polygon touches.
 * @param {Point[]} polygon In cells.
 * @param {number} width
 * @param {number} height
 * @param {boolean} wholeCellsOnly Leaves out the cells that a side passes through.
 */
export function rasterizePolygon(polygon, width, height, wholeCellsOnly = false) {
  const border = new IntervalSet();
  const interior = new IntervalSet();
  const addSpan = (/** @type {IntervalSet} */ cells, /** @type {number} */ key, /** @type {number} */ x0, /** @type {number} */ x1) => {
    const from = Math.max(Math.floor(Math.min(x0, x1) + CELL_BORDER), 0);
    const to = Math.min(Math.floor(Math.max(x0, x1) - CELL_BORDER) + 1, width);
    if (from < to) cells.add({key, from, to});
  };
  const ys = polygon.map(({y}) => y);
  for (let row = Math.max(Math.floor(Math.min(...ys)), 0); row < Math.min(Math.max(...ys), height); row++) {
    /** @type {{x: number, direction: number}[]} Where the sides cross the middle of the row. */
    const crossings = [];
    polygon.forEach((a, corner) => {
      const b = polygon[(corner + 1) % polygon.length];
      const getX = (/** @type {number} */ y) => a.x + ((b.x - a.x) * (y - a.y)) / (b.y - a.y);
      const top = Math.max(Math.min(a.y, b.y), row + CELL_BORDER);
      const bottom = Math.min(Math.max(a.y, b.y), row + 1 - CELL_BORDER);
      if (top > bottom) return;
      if (a.y === b.y) addSpan(border, row, a.x, b.x);
      else addSpan(border, row, getX(top), getX(bottom));
      if (a.y > row + 0.5 !== b.y > row + 0.5) crossings.push({x: getX(row + 0.5), direction: Math.sign(b.y - a.y)});
    });
    crossings.sort((a, b) => a.x - b.x);
    for (let i = 0, winding = 0; i + 1 < crossings.length; i++) {
      winding += crossings[i].direction;
      if (winding !== 0) addSpan(interior, row, crossings[i].x, crossings[i + 1].x);
    }
  }
  if (wholeCellsOnly) return interior.toArray().flatMap((interval) => border.subtractFrom(interval));
  for (const interval of interior.toArray()) border.add(interval);
  return border.toArray();
}
