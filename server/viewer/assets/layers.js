// The changes in force on a map, and their rendering.

import {callApi, Code, hasCode} from './api.js';
import {createElement} from './dom.js';
import {drawArrowhead, getColour, getContext2d, strokePolyline, traceCircle, tracePolyline} from './drawing.js';
import {
  clamp, computeBounds, containsPoint, getPointAtFraction, getPolylineLength, getPolylines, isInView, offsetPolyline,
  projectOntoPolyline, toScreenPoint,
} from './geometry.js';
import {attachCovers, resolveLayers} from './marks.js';
import {computePollDelay} from './polling.js';

/** @import {Point, Target, MapGeometry, View} from './geometry.js' */
/** @import {Layer, Mark} from './marks.js' */
/** @import {Responses} from './messages.js' */

export const MAX_CHANGES = 100_000;
const PAGE_SIZE = 10_000;
const BATCH_SIZE = 200;
const MAX_HIGHLIGHTED_MARKS = 500;
// In the order of painting, so that a closure is never covered.
export const KINDS = ['opened', 'cheaper', 'expensive', 'closed'];

/** @type {HTMLCanvasElement | undefined} */
let hatchCanvas;

/** @param {CanvasRenderingContext2D} context */
function getHatchPattern(context) {
  if (!hatchCanvas) {
    hatchCanvas = Object.assign(createElement('canvas'), {width: 8, height: 8});
    const hatchContext = getContext2d(hatchCanvas, true);
    hatchContext.fillStyle = hatchContext.strokeStyle = getColour('closed');
    hatchContext.lineWidth = 1.5;
    hatchContext.stroke(new Path2D('M-1 9L9 -1M-1 1L1 -1M7 9L9 7'));
    hatchContext.globalAlpha = 0.35;
    hatchContext.fillRect(0, 0, 8, 8);
  }
  return context.createPattern(hatchCanvas, 'repeat') ?? getColour('closed');
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {View} view
 * @param {Mark[]} marks
 * @param {string} [border] A colour name that overrides each mark's border colour.
 */
export function drawMarks(context, view, marks, border) {
  if (marks.length === 0) return;
  const hatch = getHatchPattern(context);
  for (const {shape: {outlines = [], arrows = [], stations = [], isCells}, kind} of marks) {
    context.strokeStyle = getColour(border ?? kind);
    for (const outline of outlines) {
      if (!isInView(outline, view)) continue;
      const {low, high} = computeBounds(outline);
      // An outline under 3 pixels is drawn as a dot.
      const isBelowMinSize = Math.max(high.x - low.x, high.y - low.y) * view.scale < 3;
      if (isBelowMinSize) traceCircle(context, toScreenPoint(low, view), 1.5);
      else tracePolyline(context, view, outline);
      context.closePath();
      // Only `open` removes a wall; under any other change it shows through.
      if (kind === 'opened' && isCells && !border) {
        context.fillStyle = getColour('floor');
        context.fill();
      }
      context.fillStyle = kind === 'closed' ? hatch : getColour(kind);
      context.globalAlpha = (kind === 'closed' ? 0.7 : 0.25) / (arrows.length > 0 ? 2 : 1);
      context.fill();
      context.globalAlpha = 1;
      context.lineWidth = 1.5;
      context.stroke();
    }
    for (const station of stations) {
      const {x, y} = toScreenPoint(station, view);
      context.lineWidth = 2.5;
      context.strokeRect(x - 8, y - 8, 16, 16);
    }
    for (const {points: lane, twoWay, locked} of arrows) {
      if (!isInView(lane, view)) continue;
      const size = clamp((getPolylineLength(lane) * view.scale) / 5, 2.5, 6);
      // Offset, because the reverse direction may still be open.
      const points = twoWay ? offsetPolyline(lane, (size * 0.7) / view.scale) : lane;
      // A cost or a factor leaves it locked.
      const staysLocked = locked && kind !== 'opened' && kind !== 'closed';
      if (staysLocked) context.setLineDash([5, 9]);
      strokePolyline(context, view, points, border ?? kind, size * 0.65);
      if (staysLocked) context.setLineDash([]);
      const head = getPointAtFraction(points, 0.55);
      context.fillStyle = getColour(border ?? kind);
      drawArrowhead(context, toScreenPoint(head, view), head.heading, size);
    }
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {View} view
 * @param {Layer[]} layers
 */
export function* paintLayers(context, view, layers) {
  const marks = layers.flatMap((layer) => layer.marks);
  for (const kind of KINDS) {
    const marksOfKind = marks.filter((mark) => mark.kind === kind);
    for (let first = 0; first < marksOfKind.length; first += BATCH_SIZE) {
      drawMarks(context, view, marksOfKind.slice(first, first + BATCH_SIZE));
      yield;
    }
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {View} view
 * @param {Layer[]} layers
 * @param {(string | undefined)[]} names Of the layers to outline.
 */
export function highlightLayers(context, view, layers, names) {
  const marks = layers.filter(({name}) => names.includes(name)).flatMap((layer) => layer.marks.slice(0, MAX_HIGHLIGHTED_MARKS));
  drawMarks(context, view, marks.slice(0, MAX_HIGHLIGHTED_MARKS), 'text');
}

export class Layers {
  /** @type {Layer[]} */
  all = [];
  /** Whether there are more than MAX_CHANGES. */
  isTruncated = false;
  version = 0;
  #revision = '';
  #notBefore = 0;
  #map;
  #geometry;

  /**
   * @param {string} map
   * @param {MapGeometry} geometry
   */
  constructor(map, geometry) {
    this.#map = map;
    this.#geometry = geometry;
  }

  /**
   * Fetches the listing if it is older than `revision`, unless the backoff
   * after the previous fetch has not elapsed.
   * @param {string} revision
   * @param {AbortSignal} signal
   */
  async refreshIfStale(revision, signal) {
    const start = performance.now();
    if (BigInt(revision) <= BigInt(this.#revision) || start < this.#notBefore) return;
    await this.#fetchListing(signal);
    this.#notBefore = performance.now() + computePollDelay(performance.now() - start);
  }

  /**
   * Fetches the listing now, and returns whether it is at least as new as `revision`.
   * @param {string} [revision]
   */
  async refreshListing(revision = '') {
    await this.#fetchListing();
    return BigInt(this.#revision) >= BigInt(revision);
  }

  /** @param {string} name */
  findLayer(name) {
    return this.all.find((layer) => layer.name === name);
  }

  /** @param {AbortSignal} [signal] */
  async #fetchListing(signal) {
    /** @type {Target[]} */
    let targets = [];
    /** @type {Responses['ListChanges']['page'] | undefined} */
    let page;
    do {
      try {
        /** @type {Responses['ListChanges']} */
        const response = await callApi('ListChanges', {map: this.#map, pageSize: PAGE_SIZE, pageToken: page?.nextPageToken}, signal);
        page = response.page;
        targets = targets.concat(attachCovers(page.changes, response.covers));
      } catch (error) {
        // The revision is left as it was, so the listing will start again.
        if (hasCode(error, Code.ABORTED)) return;
        throw error;
      }
    } while (page.nextPageToken && targets.length < MAX_CHANGES);

    // A concurrent listing may have finished first.
    if (BigInt(page.revision) <= BigInt(this.#revision)) return;
    this.all = resolveLayers(targets, this.#geometry);
    this.isTruncated = !!page.nextPageToken;
    this.#revision = page.revision;
    this.version++;
  }

  /**
   * @param {Point} point
   * @param {number} hitRadius
   */
  findLayerAt(point, hitRadius) {
    const isHit = (/** @type {Mark} */ {shape}) =>
      shape.outlines?.some((outline) => containsPoint(outline, point)) ||
      getPolylines(shape).some((points) => projectOntoPolyline(points, point).gap < hitRadius);
    return this.all.find(({marks}) => marks.some((mark) => mark.kind === 'closed' && isHit(mark))) ??
      this.all.find(({marks}) => marks.some(isHit));
  }
}
