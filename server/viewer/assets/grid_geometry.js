import {decodeBase64} from './api.js';
import {formatCount, formatLocation, formatNumber} from './formatting.js';
import {clamp, computeBounds, getDistance, makeRectangle} from './geometry.js';
import {GridRenderer} from './grid_renderer.js';
import {makeUnitInterval, rasterizePolygon} from './intervals.js';

/** @import {Point, Shape, Target, MapGeometry, View} from './geometry.js' */
/** @import {Interval} from './intervals.js' */
/** @import {Grid, Location, XY} from './messages.js' */

const MAX_SNAP_CELLS = 200;
// The level of an area that represents cells of an earlier layout. It removes no closure from a partly covered cell.
const CELLS_LEVEL = '(cells)';

/**
 * Joins equal intervals of consecutive rows into rectangles.
 * @param {Interval[]} intervals In order of row.
 */
function mergeRows(intervals) {
  /** @type {{low: Point, high: Point}[]} */
  const boxes = [];
  /** @type {Map<string, typeof boxes[number]>} */
  const lastByColumns = new Map();
  for (const {key, from, to} of intervals) {
    const row = Number(key);
    const box = lastByColumns.get(`${from},${to}`);
    if (box?.high.y === row) {
      box.high.y++;
    } else {
      boxes.push({low: {x: from, y: row}, high: {x: to, y: row + 1}});
      lastByColumns.set(`${from},${to}`, boxes[boxes.length - 1]);
    }
  }
  return boxes.map(({low, high}) => makeRectangle(low, high));
}

/**
 * A grid, drawn axis-aligned regardless of its yaw.
 * @implements {MapGeometry}
 */
export class GridGeometry {
  isGrid = true;
  #origin;
  #cos;
  #sin;
  #yUp;
  #renderer;

  /** @param {Grid} grid */
  constructor(grid) {
    const {width, height} = grid;
    this.width = width;
    this.height = height;
    this.metresPerUnit = grid.resolution;
    this.description = `${formatCount(width)} × ${formatCount(height)} cells of ${formatNumber(grid.resolution)} m`;
    this.#origin = {x: grid.origin.x ?? 0, y: grid.origin.y ?? 0};
    this.#cos = Math.cos(grid.yaw ?? 0);
    this.#sin = Math.sin(grid.yaw ?? 0);
    // ROS's encodings come with y up; plain costs come as rows of text.
    this.#yUp = grid.encoding !== 'CELL_ENCODING_COST';
    const cells = decodeBase64(grid.cells);
    const rows = Array.from({length: height}, (_, y) => cells.subarray(y * width, (y + 1) * width));
    this.#renderer = new GridRenderer(this.#yUp ? rows.reverse() : rows, grid.encoding);
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {View} view
   */
  paint(context, view) {
    return this.#renderer.paint(context, view);
  }

  /** @param {number} cellIndex */
  getPoint(cellIndex) {
    return this.#flipY((cellIndex % this.width) + 0.5, Math.floor(cellIndex / this.width) + 0.5);
  }

  /** @param {number} cellIndex */
  getPosition(cellIndex) {
    return this.getPoint(cellIndex);
  }

  /** @param {number[]} path */
  buildRouteLine(path) {
    return {points: path.map((cellIndex) => this.getPoint(cellIndex)), segmentStarts: path.slice(1).map((_, index) => index)};
  }

  /**
   * Keyed by row of the plane.
   * @param {Target} target
   */
  getIntervals(target) {
    const {outlines = [], arrows = []} = this.getShape(target);
    return [
      ...outlines.flatMap((outline) => rasterizePolygon(outline, this.width, this.height, target.change.area?.level === CELLS_LEVEL)),
      ...arrows.map(({points}) => makeUnitInterval(JSON.stringify(points))),
    ];
  }

  /** @param {Interval} interval */
  isClosedInLayout({key, from, to}) {
    return typeof key === 'number' && this.#renderer.isWallSpan(key, from, to);
  }

  /**
   * @param {Target} target
   * @param {Interval[]} [remainder]
   * @returns {Shape}
   */
  getShape({change: {cells, area, step}}, remainder) {
    if (step) return {arrows: [{points: [this.#getCellCentre(step.from), this.#getCellCentre(step.to)], twoWay: true}]};
    if (remainder) return {outlines: mergeRows(remainder), isCells: true};
    if (area) return {outlines: [area.corners.map((corner) => this.#fromMetres(corner))], isCells: true};
    const {x = 0, y = 0, width = 1, height = 1} = cells ?? {};
    const [low, high] = [{x, y}, {x: x + width, y: y + height}]
      .map((corner) => this.#flipY(clamp(corner.x, 0, this.width), clamp(corner.y, 0, this.height)));
    return {outlines: [makeRectangle(low, high)], isCells: true};
  }

  /**
   * The nearest cell that the layout leaves open.
   * @param {Point} point
   * @param {number} hitRadius
   */
  findNearestStop(point, hitRadius) {
    const cells = Math.min(Math.ceil(hitRadius), MAX_SNAP_CELLS);
    let nearest;
    let minDistance = Infinity;
    for (let row = Math.floor(point.y) - cells; row <= point.y + cells; row++) {
      for (let column = Math.floor(point.x) - cells; column <= point.x + cells; column++) {
        const centre = {x: column + 0.5, y: row + 0.5};
        const gap = getDistance(centre, point);
        if (gap < minDistance && this.#renderer.isOpen(column, row)) [nearest, minDistance] = [centre, gap];
      }
    }
    return nearest && {point: nearest, location: {cell: this.#findCellAt(nearest)}};
  }

  /** @param {Point} point */
  findTargetsAt(point) {
    return this.findTargetsInRectangle(point, point);
  }

  /**
   * @param {Point} from
   * @param {Point} to
   */
  findTargetsInRectangle(from, to) {
    const {low, high} = computeBounds([from, to].map(({x, y}) => this.#flipY(x, y)));
    const x = clamp(Math.floor(low.x), 0, this.width);
    const y = clamp(Math.floor(low.y), 0, this.height);
    const width = clamp(Math.floor(high.x) + 1, 0, this.width) - x;
    const height = clamp(Math.floor(high.y) + 1, 0, this.height) - y;
    return width > 0 && height > 0 ? [{change: {cells: {x, y, width, height}}}] : [];
  }

  /** @param {Point} point */
  describePoint(point) {
    const cell = this.#findCellAt(point);
    if (!cell) return '';
    const x = (cell.x + 0.5) * this.metresPerUnit;
    const y = (cell.y + 0.5) * this.metresPerUnit;
    const metres = {x: this.#origin.x + x * this.#cos - y * this.#sin, y: this.#origin.y + x * this.#sin + y * this.#cos};
    return `cell ${formatLocation({cell})}  ·  ${formatLocation({point: metres})}`;
  }

  /**
   * From the grid's own axes to the plane, or back.
   * @param {number} x
   * @param {number} y
   */
  #flipY(x, y) {
    return {x, y: this.#yUp ? this.height - y : y};
  }

  /** @param {Point} point */
  #findCellAt(point) {
    const {x, y} = this.#flipY(point.x, point.y);
    return x >= 0 && y >= 0 && x < this.width && y < this.height ? {x: Math.floor(x), y: Math.floor(y)} : undefined;
  }

  /** @param {XY} metres */
  #fromMetres({x = 0, y = 0}) {
    const east = (x - this.#origin.x) / this.metresPerUnit;
    const north = (y - this.#origin.y) / this.metresPerUnit;
    return this.#flipY(east * this.#cos + north * this.#sin, north * this.#cos - east * this.#sin);
  }

  /** @param {Location} location */
  #getCellCentre({cell, point}) {
    if (cell) return this.#flipY((cell.x ?? 0) + 0.5, (cell.y ?? 0) + 0.5);
    const {x, y} = this.#fromMetres(point ?? {});
    return {x: Math.floor(x) + 0.5, y: Math.floor(y) + 0.5};
  }
}
