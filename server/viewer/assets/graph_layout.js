// Positions a graph's nodes in the plane.

import {clamp, computeBounds} from './geometry.js';

/** @import {Point} from './geometry.js' */
/** @import {XY} from './messages.js' */

/**
 * Positions for nodes without coordinates: one column per depth of a breadth-first search.
 * @param {number} count
 * @param {{from: number, to: number}[]} edges
 */
export function computeSchematicLayout(count, edges) {
  /** @type {number[][]} */
  const neighbours = Array.from({length: count}, () => []);
  for (const {from, to} of edges) {
    neighbours[from].push(to);
    neighbours[to].push(from);
  }
  const seen = new Uint8Array(count);
  const isNew = (/** @type {number} */ node) => !seen[node] && (seen[node] = 1);
  const columns = [];
  for (let first = 0; first < count; first++) {
    let column = [first].filter(isNew);
    for (; column.length > 0; column = column.flatMap((node) => neighbours[node]).filter(isNew)) columns.push(column);
  }
  const maxColumnLength = columns.reduce((maximum, column) => Math.max(maximum, column.length), 1);
  const spacing = Math.max(1, (1.5 * maxColumnLength) / columns.length);
  /** @type {Point[]} */
  const points = Array(count);
  columns.forEach((column, x) => {
    column.forEach((node, row) => (points[node] = {x: x * spacing, y: column.length / 2 - row}));
  });
  return points;
}

/** A map's floors, side by side. */
export class FloorLayout {
  #corner;
  #columnCount;

  /**
   * @param {string[]} names At least one.
   * @param {Point[]} points The points of all floors, in metres.
   */
  constructor(names, points) {
    const {low, high} = computeBounds(points.length > 0 ? points : [{x: 0, y: 0}]);
    const margin = Math.max(high.x - low.x, high.y - low.y) * (names.length > 1 ? 0.08 : 0.05) || 1;
    this.names = names;
    this.size = {x: high.x - low.x + 2 * margin, y: high.y - low.y + 2 * margin};
    this.#corner = {x: low.x - margin, y: high.y + margin};
    // Chooses the column count that best fills a 3:2 screen.
    const extent = (/** @type {number} */ columnCount) =>
      Math.max((columnCount * this.size.x) / 3, (Math.ceil(names.length / columnCount) * this.size.y) / 2);
    this.#columnCount = names.reduce((best, _, index) => (extent(index + 1) < extent(best) ? index + 1 : best), 1);
    this.width = this.size.x * this.#columnCount;
    this.height = this.size.y * Math.ceil(names.length / this.#columnCount);
  }

  /** @param {number} floor */
  getFloorCorner(floor) {
    return {x: (floor % this.#columnCount) * this.size.x, y: Math.floor(floor / this.#columnCount) * this.size.y};
  }

  /**
   * The floor that is drawn at a point, or else a near one.
   * @param {Point} point
   */
  findFloorAt({x, y}) {
    const column = clamp(Math.floor(x / this.size.x), 0, this.#columnCount - 1);
    return Math.min(Math.max(Math.floor(y / this.size.y), 0) * this.#columnCount + column, this.names.length - 1);
  }

  /**
   * @param {XY} metres
   * @param {number} floor
   */
  toPlane({x = 0, y = 0}, floor) {
    const corner = this.getFloorCorner(floor);
    return {x: corner.x + x - this.#corner.x, y: corner.y + this.#corner.y - y};
  }

  /**
   * @param {Point} point
   * @param {number} floor
   */
  toMetres({x, y}, floor) {
    const corner = this.getFloorCorner(floor);
    return {x: x - corner.x + this.#corner.x, y: corner.y + this.#corner.y - y};
  }
}
