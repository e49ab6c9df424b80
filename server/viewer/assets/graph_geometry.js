import {formatCount, formatLocation} from './formatting.js';
import {
  clamp, getDistance, getPointAtFraction, getPolylineLength, makeRectangle, projectOntoPolyline, slicePolyline,
} from './geometry.js';
import {computeSchematicLayout, FloorLayout} from './graph_layout.js';
import {paintGraph} from './graph_renderer.js';
import {makeUnitInterval} from './intervals.js';

/** @import {RouteLine, Point, Shape, Target, MapGeometry, View} from './geometry.js' */
/** @import {Interval} from './intervals.js' */
/** @import {Change, Graph} from './messages.js' */

/**
 * @typedef {Point & {id: string, floor: number, station?: Station, out: Edge[], in: Edge[]}} GraphNode
 * @typedef {{id: string, locked: boolean, nodes: GraphNode[]}} Station
 * @typedef {object} Edge
 * @property {string} id
 * @property {number} index
 * @property {number} from
 * @property {number} to
 * @property {boolean} locked
 * @property {Point[][]} curves At least one, though it may be straight.
 * @property {boolean} twoWay A reverse edge overlaps it.
 * @property {boolean} isReturn Not drawn, because the reverse edge is drawn for both.
 */

const STATION_KEY_PREFIX = 'station ';
// In metres, for a drag along one axis.
const MIN_AREA_SIDE = 0.001;
// The fraction of an edge that stands for a single point of it.
const MIN_PART = 1e-9;

/** @type {(a: Edge, b: Edge) => boolean} */
function edgesOverlap({curves: [a]}, {curves: [b]}) {
  return (a.length === 2 && b.length === 2) || projectOntoPolyline(b, getPointAtFraction(a, 0.5)).gap <= getPolylineLength(a) / 100;
}

/** @implements {MapGeometry} */
export class GraphGeometry {
  isGrid = false;

  /** @param {Graph} graph */
  constructor({nodes = [], edges = [], stations = []}) {
    const nodeIndex = new Map(nodes.map(({id}, index) => [id, index]));
    const indexOf = (/** @type {string} */ id) => nodeIndex.get(id) ?? -1;
    const ends = edges.map(({from, to}) => ({from: indexOf(from), to: indexOf(to)}));
    const hasCoordinates = nodes.some((node) => node.point);
    const metres = hasCoordinates
      ? nodes.map(({point}) => ({x: point?.x ?? 0, y: point?.y ?? 0}))
      : computeSchematicLayout(nodes.length, ends);
    const curvePoints = edges.flatMap(({curves}) => curves?.flatMap(({points}) => points) ?? []);
    const levels = new Set(hasCoordinates ? nodes.map(({level = ''}) => level) : ['']);
    this.floors = new FloorLayout([...levels].sort(), metres.concat(curvePoints.map(({x = 0, y = 0}) => ({x, y}))));
    this.width = this.floors.width;
    this.height = this.floors.height;
    this.metresPerUnit = hasCoordinates ? 1 : 0;
    this.description = `${formatCount(nodes.length, 'node')}, ${formatCount(edges.length, 'edge')}` +
      (hasCoordinates ? '' : ' · no coordinates, so the layout is schematic');

    const floorIndex = new Map(this.floors.names.map((name, floor) => [name, floor]));
    /** @type {GraphNode[]} */
    this.nodes = nodes.map(({id, level = ''}, index) => {
      const floor = floorIndex.get(level) ?? 0;
      const {x, y} = this.floors.toPlane(metres[index], floor);
      return {x, y, id, floor, station: undefined, out: [], in: []};
    });
    /** @type {Station[]} */
    this.stations = stations.map(({id, locked = false, nodes: ids}) => ({id, locked, nodes: ids.map((nodeId) => this.nodes[indexOf(nodeId)])}));
    for (const station of this.stations) {
      for (const node of station.nodes) node.station = station;
    }
    this.edges = edges.map((edge, index) => this.#addEdge(edge, index, ends[index]));
    const lengths = Float64Array.from(this.edges, ({curves}) => getPolylineLength(curves[0])).sort();
    this.typicalLength = lengths[lengths.length >> 1] || this.width;
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {View} view
   */
  paint(context, view) {
    return paintGraph(context, view, this);
  }

  /** @param {number} index */
  getPoint(index) {
    return this.nodes[index];
  }

  /**
   * @param {number} index
   * @param {number} fraction
   * @param {number} east
   * @param {number} north
   */
  getPosition(index, fraction, east, north) {
    if (fraction >= 0) return getPointAtFraction(this.edges[index].curves[0], fraction);
    return {x: this.nodes[index].x + east, y: this.nodes[index].y - north};
  }

  /**
   * @param {number[]} path
   * @param {number} endFraction Of the last edge.
   */
  buildRouteLine(path, endFraction = 1) {
    /** @type {RouteLine} */
    const line = {points: [], segmentStarts: []};
    path.forEach((edge, index) => {
      line.points.pop();
      line.segmentStarts.push(line.points.length);
      const to = index === path.length - 1 ? endFraction : 1;
      for (const point of slicePolyline(this.edges[edge].curves[0], 0, to)) line.points.push(point);
    });
    return line;
  }

  /**
   * Keyed by edge. An area has its effect on the parts of an edge that it touches.
   * @param {Target} target
   */
  getIntervals({edges = [], parts = [], station}) {
    if (station !== undefined) return [makeUnitInterval(STATION_KEY_PREFIX + station)];
    const partsByEdge = Map.groupBy(parts, ({edge = 0}) => edge);
    // A listing may be of a newer layout, until the page has loaded that.
    return edges.filter((key) => key < this.edges.length).flatMap((key) =>
      partsByEdge.get(key)?.map(({from = 0, to = 0}) => ({key, from: Math.min(from, 1 - MIN_PART), to: Math.max(to, Math.min(from + MIN_PART, 1))})) ??
      [makeUnitInterval(key)]);
  }

  /** @param {Interval} interval */
  isClosedInLayout({key}) {
    return !!(typeof key === 'number' ? this.edges[key] : this.stations[Number(key.slice(STATION_KEY_PREFIX.length))])?.locked;
  }

  /**
   * @param {Target} target
   * @param {Interval[]} [remainder]
   * @returns {Shape}
   */
  getShape(target, remainder) {
    if (target.station !== undefined) return {stations: this.stations[target.station]?.nodes};
    const outline = remainder ? undefined : this.#getOutline(target.change);
    return {
      outlines: outline ? [outline] : [],
      arrows: (remainder ?? this.getIntervals(target)).flatMap(({key, from, to}) => {
        const {curves, twoWay, locked} = this.edges[Number(key)];
        return curves.map((points) => ({points: slicePolyline(points, from, to), twoWay, locked}));
      }),
    };
  }

  /**
   * @param {Point} point
   * @param {number} hitRadius
   */
  findNearestStop(point, hitRadius) {
    /** @type {GraphNode | undefined} */
    let nearest;
    for (const node of this.nodes) {
      const gap = getDistance(node, point);
      if (gap < hitRadius) [nearest, hitRadius] = [node, gap];
    }
    return nearest && {point: nearest, location: {node: nearest.id}};
  }

  /**
   * The nearest edge, and any parallel or reverse edge that overlaps it.
   * @param {Point} point
   * @param {number} hitRadius
   */
  findTargetsAt(point, hitRadius) {
    /** @type {Edge | undefined} */
    let nearest;
    for (const edge of this.edges) {
      for (const curve of edge.curves) {
        const {gap} = projectOntoPolyline(curve, point);
        if (gap < hitRadius) [nearest, hitRadius] = [edge, gap];
      }
    }
    if (!nearest) return [];
    const lane = nearest;
    const start = this.nodes[lane.from];
    const parallelEdges = new Set([...start.out.filter(({to}) => to === lane.to), ...start.in.filter(({from}) => from === lane.to)]);
    return [...parallelEdges].filter((edge) => edgesOverlap(edge, lane)).map(({id, index}) => ({change: {edge: id}, edges: [index]}));
  }

  /**
   * An area on the floor where the drag began.
   * @param {Point} from
   * @param {Point} to
   */
  findTargetsInRectangle(from, to) {
    if (!this.metresPerUnit) return [];
    const {floors} = this;
    const floor = floors.findFloorAt(from);
    const {x, y} = floors.getFloorCorner(floor);
    const [a, b] = [from, to].map((point) => ({
      x: clamp(point.x, x, x + floors.size.x),
      y: clamp(point.y, y, y + floors.size.y),
    }));
    if (a.x === b.x) b.x += MIN_AREA_SIDE;
    if (a.y === b.y) b.y += MIN_AREA_SIDE;
    const corners = makeRectangle(a, b).map((corner) => floors.toMetres(corner, floor));
    return [{change: {area: {corners, level: floors.names[floor]}}, edges: []}];
  }

  /** @param {Point} point */
  describePoint(point) {
    if (!this.metresPerUnit) return '';
    const floor = this.floors.findFloorAt(point);
    return formatLocation({point: this.floors.toMetres(point, floor), level: this.floors.names[floor]});
  }

  /** @param {Change} change */
  #getOutline({area}) {
    const floor = Math.max(this.floors.names.indexOf(area?.level ?? ''), 0);
    return area?.corners.map((corner) => this.floors.toPlane(corner, floor));
  }

  /**
   * @param {NonNullable<Graph['edges']>[number]} message
   * @param {number} index
   * @param {{from: number, to: number}} ends
   */
  #addEdge({id, locked = false, curves = []}, index, {from, to}) {
    const start = this.nodes[from];
    const end = this.nodes[to];
    const planeCurves = curves.map(({points}) => points.map((point) => this.floors.toPlane(point, start.floor)));
    // As on the server, fractions count from the end of a curve that is nearer to the edge's start.
    for (const points of planeCurves) {
      if (points.length > 1 && getDistance(points[points.length - 1], start) < getDistance(points[0], start)) points.reverse();
    }
    /** @type {Edge} */
    const edge = {id, index, from, to, locked, curves: planeCurves.length > 0 ? planeCurves : [[start, end]], twoWay: false, isReturn: false};
    // The shorter list, so that a hub is not searched once for each of its edges.
    const reverseEdge = (end.out.length < start.in.length ? end.out : start.in).find(
      (other) => other.from === to && other.to === from && other.locked === locked && edgesOverlap(other, edge));
    if (reverseEdge) {
      reverseEdge.twoWay = edge.twoWay = true;
      edge.isReturn = edge.curves.length === 1;
    }
    start.out.push(edge);
    end.in.push(edge);
    return edge;
  }
}
