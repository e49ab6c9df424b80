import {decodeBase64} from './api.js';
import {formatOutcome, isDrivable} from './formatting.js';
import {clamp, getDistance, getHeading, interpolate, projectOntoPolyline} from './geometry.js';

/** @import {RouteLine, Point, MapGeometry} from './geometry.js' */
/** @import {Diagnosis, Frame} from './messages.js' */

export const REROUTED_MS = 2500;
// Positions are interpolated over the interval between frames, up to this limit.
const MAX_INTERPOLATION_MS = 600;
// In the plane's units. A vehicle within this of its route is on it.
const MAX_LANE_GAP = 0.05;
const BY_NAME = new Intl.Collator('en', {numeric: true});

export class Vehicle {
  /** @type {string | undefined} */
  outcome;
  /** @type {Diagnosis | undefined} */
  diagnosis;
  commitmentLifted = false;
  /** @type {RouteLine} The last route sent, including the part already driven. */
  line = {points: [], segmentStarts: []};
  /** The number of segments of `line` not yet driven. */
  remainingSegments = 0;
  /** @type {Point[]} The remainder of the route that a cost change replaced. */
  previousRoute = [];
  reroutedAt = -Infinity;
  /** @type {Point | undefined} The last reported position. */
  target;
  /** @type {Point | undefined} The drawn position when `target` was received. */
  origin;
  heading = 0;

  /** @param {string} name */
  constructor(name) {
    this.name = name;
  }

  /**
   * The result is also a colour name.
   * @param {number} now
   */
  getState(now) {
    if (this.outcome && !isDrivable(this.outcome)) return 'stuck';
    if (now - this.reroutedAt < REROUTED_MS) return 'rerouted';
    return this.outcome && this.remainingSegments > 0 ? 'driving' : 'resting';
  }

  /** @param {number} now */
  formatState(now) {
    const state = this.getState(now);
    if (state === 'resting' && this.outcome) return 'arrived';
    if (state === 'driving' && this.commitmentLifted) return 'commitment lifted';
    return state === 'rerouted' ? state : formatOutcome(this.outcome);
  }

  /** @param {number} progress From 0 to 1. */
  getPosition(progress) {
    return this.origin && this.target && progress < 1 ? interpolate(this.origin, this.target, progress) : this.target;
  }

  /** The remaining route, starting at `target`. */
  getRemainingRoute() {
    const {points, segmentStarts} = this.line;
    if (!this.target || this.remainingSegments === 0 || segmentStarts.length === 0) return [];
    const routeSegment = Math.max(segmentStarts.length - this.remainingSegments, 0);
    const first = segmentStarts[routeSegment];
    const end = segmentStarts[routeSegment + 1] ?? points.length - 1;
    const {segment, projection, gap} = projectOntoPolyline(points.slice(first, end + 1), this.target);
    const remaining = points.slice(first + segment);
    remaining[0] = this.target;
    // A vehicle beside its lane joins it at the nearest point.
    if (gap > MAX_LANE_GAP) remaining.splice(1, 0, projection);
    return remaining;
  }
}

/** The vehicles on a map, as of the last frame from the server. */
export class Fleet {
  /** @type {Vehicle[]} Sorted by name. */
  vehicles = [];
  frame = 0;
  /** The length of the prefix common to all names, truncated to whole words. */
  commonPrefixLength = 0;
  #geometry;
  /** @type {Map<number, Vehicle>} */
  #byId = new Map();
  #receivedAt = -Infinity;
  #interpolationMs = 1;

  /** @param {MapGeometry} geometry */
  constructor(geometry) {
    this.#geometry = geometry;
  }

  /**
   * The interpolation fraction from each vehicle's `origin` to its `target`.
   * @param {number} now
   */
  getProgress(now) {
    return clamp((now - this.#receivedAt) / this.#interpolationMs, 0, 1);
  }

  /**
   * @param {Frame} frame
   * @param {number} now
   */
  applyFrame({frame, plans = [], ...packed}, now) {
    if (frame === this.frame) return;
    const [ids, places, ahead] = [packed.ids, packed.places, packed.ahead].map((field) => new Int32Array(decodeBase64(field).buffer));
    const [fractions, offsets] = [packed.fractions, packed.offsets].map((field) => new Float32Array(decodeBase64(field).buffer));
    const previousCount = this.#byId.size;
    for (const {id, name, outcome, rerouted, way = [], endFraction, diagnosis, commitmentLifted = false} of plans) {
      const vehicle = this.#byId.get(id) ?? new Vehicle(name);
      if (vehicle.outcome && rerouted) {
        vehicle.reroutedAt = now;
        vehicle.previousRoute = vehicle.getRemainingRoute();
      }
      vehicle.outcome = outcome;
      vehicle.diagnosis = diagnosis;
      vehicle.commitmentLifted = commitmentLifted;
      vehicle.line = this.#geometry.buildRouteLine(way, endFraction);
      this.#byId.set(id, vehicle);
    }
    if (this.#byId.size !== previousCount || this.#byId.size !== ids.length) this.#syncVehicleList(new Set(ids));

    const progress = this.getProgress(now);
    ids.forEach((id, i) => {
      const vehicle = this.#byId.get(id);
      if (!vehicle) return;
      vehicle.remainingSegments = ahead[i];
      vehicle.origin = vehicle.getPosition(progress);
      vehicle.target = places[i] < 0
        ? undefined
        : this.#geometry.getPosition(places[i], fractions[i], offsets[2 * i], offsets[2 * i + 1]);
      const {origin, target} = vehicle;
      if (origin && target && getDistance(origin, target) > 0) {
        vehicle.heading = getHeading(origin, target);
      } else {
        const [current, next] = vehicle.getRemainingRoute();
        if (next) vehicle.heading = getHeading(current, next);
      }
    });
    this.#interpolationMs = Math.min(now - this.#receivedAt, MAX_INTERPOLATION_MS);
    this.#receivedAt = now;
    this.frame = frame;
  }

  /**
   * @param {Point} point
   * @param {number} hitRadius
   * @param {number} now
   */
  findNearest(point, hitRadius, now) {
    const progress = this.getProgress(now);
    /** @type {Vehicle | undefined} */
    let nearest;
    for (const vehicle of this.vehicles) {
      const position = vehicle.getPosition(progress);
      if (position && getDistance(position, point) < hitRadius) [nearest, hitRadius] = [vehicle, getDistance(position, point)];
    }
    return nearest;
  }

  /** @param {Set<number>} presentIds */
  #syncVehicleList(presentIds) {
    for (const id of this.#byId.keys()) {
      if (!presentIds.has(id)) this.#byId.delete(id);
    }
    this.vehicles = [...this.#byId.values()].sort((a, b) => BY_NAME.compare(a.name, b.name));
    let shared = this.vehicles.length > 1 ? this.vehicles[0].name : '';
    for (const {name} of this.vehicles) {
      while (!name.slice(0, -1).startsWith(shared)) shared = shared.slice(0, -1);
    }
    this.commonPrefixLength = shared.replace(/[^-_/.: ]*$/, '').length;
  }
}
