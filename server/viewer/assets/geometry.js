// The plane that everything is drawn in. Its y runs down, from 0 to
// MapGeometry.height, and its unit is a cell on a grid and a metre on a graph.

/** @import {Interval} from './intervals.js' */
/** @import {Change, Cover, Location} from './messages.js' */

/**
 * @typedef {{x: number, y: number}} Point
 *
 * @typedef {object} View A point is drawn at x * scale + left, y * scale + top.
 * @property {number} scale
 * @property {number} left
 * @property {number} top
 * @property {number} width In CSS pixels.
 * @property {number} height
 * @property {number} pixelRatio Device pixels per CSS pixel.
 *
 * @typedef {object} RouteLine A route.
 * @property {Point[]} points
 * @property {number[]} segmentStarts The index in `points` of each route segment's first point.
 *
 * @typedef {Cover & {change: Change}} Target
 *
 * @typedef {object} Shape What a change covers.
 * @property {Point[][]} [outlines]
 * @property {{points: Point[], twoWay: boolean, locked?: boolean}[]} [arrows]
 * @property {Point[]} [stations] Their nodes.
 * @property {boolean} [isCells] The outlines are of cells, not just around lanes.
 *
 * @typedef {(context: CanvasRenderingContext2D, view: View) => Iterable<void>} Painter
 *     Yields wherever it can be paused.
 *
 * @typedef {object} MapGeometry A map's layout in the plane.
 * @property {boolean} isGrid
 * @property {number} width
 * @property {number} height
 * @property {number} metresPerUnit 0 if the map has no coordinates.
 * @property {string} description
 * @property {Painter} paint
 * @property {(index: number) => Point} getPoint
 * @property {(index: number, fraction: number, east: number, north: number) => Point} getPosition
 * @property {(path: number[], endFraction?: number) => RouteLine} buildRouteLine
 * @property {(target: Target) => Interval[]} getIntervals
 * @property {(interval: Interval) => boolean} isClosedInLayout Whether all of it is a wall or locked.
 * @property {(target: Target, remainder?: Interval[]) => Shape} getShape Of `remainder` if that is given.
 * @property {(point: Point, hitRadius: number) => {point: Point, location: Location} | undefined} findNearestStop
 * @property {(point: Point, hitRadius: number) => Target[]} findTargetsAt The targets that a click closes.
 * @property {(from: Point, to: Point) => Target[]} findTargetsInRectangle The targets that a drag closes.
 * @property {(point: Point) => string} describePoint
 */

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** @type {(a: Point, b: Point) => number} */
export const getDistance = (a, b) => Math.sqrt((a.x - b.x) ** 2 + (a.y - b.y) ** 2);

/** @type {(a: Point, b: Point, fraction: number) => Point} */
export const interpolate = (a, b, fraction) => ({x: a.x + (b.x - a.x) * fraction, y: a.y + (b.y - a.y) * fraction});

/** @type {(a: Point, b: Point) => number} */
export const getHeading = (a, b) => Math.atan2(b.y - a.y, b.x - a.x);

/** @type {(a: Point, b: Point) => Point[]} */
export const makeRectangle = (a, b) => [a, {x: b.x, y: a.y}, b, {x: a.x, y: b.y}];

/** @type {(point: Point, view: View) => Point} */
export const toScreenPoint = ({x, y}, view) => ({x: x * view.scale + view.left, y: y * view.scale + view.top});

/** @param {Iterable<Point>} points */
export function computeBounds(points) {
  const low = {x: Infinity, y: Infinity};
  const high = {x: -Infinity, y: -Infinity};
  for (const {x, y} of points) {
    low.x = Math.min(low.x, x);
    low.y = Math.min(low.y, y);
    high.x = Math.max(high.x, x);
    high.y = Math.max(high.y, y);
  }
  return {low, high};
}

/**
 * Whether the points' bounding box intersects `view` plus a margin.
 * @param {Point[]} points
 * @param {View} view
 */
export function isInView(points, view) {
  const margin = 24;
  let sides = 0;
  for (const point of points) {
    const x = point.x * view.scale + view.left;
    const y = point.y * view.scale + view.top;
    if (x > -margin) sides |= 1;
    if (x < view.width + margin) sides |= 2;
    if (y > -margin) sides |= 4;
    if (y < view.height + margin) sides |= 8;
  }
  return sides === 15;
}

/**
 * The point of the polyline nearest to `point`, with its distance and segment index.
 * @param {Point[]} points
 * @param {Point} point
 */
export function projectOntoPolyline(points, point) {
  let nearest = {gap: Infinity, segment: 0, projection: point};
  for (let segment = 0; segment + 1 < points.length; segment++) {
    const a = points[segment];
    const b = points[segment + 1];
    const fraction = ((point.x - a.x) * (b.x - a.x) + (point.y - a.y) * (b.y - a.y)) / getDistance(a, b) ** 2;
    const projection = interpolate(a, b, clamp(fraction || 0, 0, 1));
    const gap = getDistance(point, projection);
    if (gap < nearest.gap) nearest = {gap, segment, projection};
  }
  return nearest;
}

/**
 * The polyline offset to its right by `gap`.
 * @param {Point[]} points At least two.
 * @param {number} gap
 */
export function offsetPolyline(points, gap) {
  return points.map(({x, y}, i) => {
    const heading = getHeading(points[Math.max(i - 1, 0)], points[Math.min(i + 1, points.length - 1)]);
    return {x: x - Math.sin(heading) * gap, y: y + Math.cos(heading) * gap};
  });
}

/** @param {Point[]} points */
export function getPolylineLength(points) {
  let length = 0;
  for (let i = 1; i < points.length; i++) length += getDistance(points[i - 1], points[i]);
  return length;
}

/**
 * @param {Point[]} points At least two.
 * @param {number} fraction Of the polyline's length.
 */
export function getPointAtFraction(points, fraction) {
  let left = getPolylineLength(points) * fraction;
  for (let i = 1; ; i++) {
    const length = getDistance(points[i - 1], points[i]);
    if (left <= length || i === points.length - 1) {
      return {...interpolate(points[i - 1], points[i], left / length || 0), heading: getHeading(points[i - 1], points[i])};
    }
    left -= length;
  }
}

/**
 * The part of a polyline between two fractions of its length.
 * @param {Point[]} points At least two.
 * @param {number} from
 * @param {number} to
 * @returns {Point[]}
 */
export function slicePolyline(points, from, to) {
  if (from <= 0 && to >= 1) return points;
  const totalLength = getPolylineLength(points);
  let offset = 0;
  const inner = points.filter((point, i) => {
    offset += i > 0 ? getDistance(points[i - 1], point) : 0;
    return offset > from * totalLength && offset < to * totalLength;
  });
  return [getPointAtFraction(points, from), ...inner, getPointAtFraction(points, to)];
}

/** @type {(shape: Shape) => Point[][]} */
export const getPolylines = ({outlines = [], arrows = [], stations = []}) =>
  [...outlines, ...arrows.map(({points}) => points), ...stations.map((point) => [point, point])];

/**
 * Uses the nonzero winding rule, as the server does.
 * @param {Point[]} outline
 * @param {Point} point
 */
export function containsPoint(outline, {x, y}) {
  let winding = 0;
  outline.forEach((a, i) => {
    const b = outline[(i + 1) % outline.length];
    if (a.y > y !== b.y > y && x < a.x + ((b.x - a.x) * (y - a.y)) / (b.y - a.y)) winding += Math.sign(b.y - a.y);
  });
  return winding !== 0;
}
