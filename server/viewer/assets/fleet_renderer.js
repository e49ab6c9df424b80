import {drawArrowhead, drawLabel, getColour, strokePolyline, traceCircle, tracePolyline} from './drawing.js';
import {REROUTED_MS} from './fleet.js';
import {clamp, computeBounds, getDistance, isInView, toScreenPoint} from './geometry.js';

/** @import {Fleet, Vehicle} from './fleet.js' */
/** @import {Point, View} from './geometry.js' */

// With more vehicles than this, routes are painted on a BufferedCanvas, one device pixel wide.
const LARGE_FLEET_SIZE = 80;
const MAX_LABELS = 40;
const MAX_REROUTES_DRAWN = 12;
const BATCH_SIZE = 40;

/** @type {(fleet: Fleet) => boolean} */
export const isLargeFleet = (fleet) => fleet.vehicles.length > LARGE_FLEET_SIZE;

/**
 * Paints translucent routes, so that overlapping ones appear brighter.
 * @param {CanvasRenderingContext2D} context
 * @param {View} view
 * @param {Fleet} fleet
 */
export function* paintLargeFleetRoutes(context, view, fleet) {
  if (!isLargeFleet(fleet)) return;
  const {vehicles} = fleet;
  context.strokeStyle = getColour('driving');
  context.lineWidth = 1 / view.pixelRatio;
  context.globalAlpha = clamp((3.5 * view.pixelRatio) / Math.sqrt(vehicles.length), 0.04, 0.5);
  for (const [index, vehicle] of vehicles.entries()) {
    if (index % BATCH_SIZE === 0) yield;
    tracePolyline(context, view, vehicle.getRemainingRoute());
    context.stroke();
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Point} at In screen coordinates.
 * @param {number} heading
 * @param {number} radius
 * @param {string} state
 */
function drawBadge(context, at, heading, radius, state) {
  traceCircle(context, at, radius + 1.5);
  context.fillStyle = getColour('void');
  context.fill();
  traceCircle(context, at, radius);
  context.fillStyle = getColour(state);
  context.fill();
  context.fillStyle = getColour('void');
  if (state === 'stuck') context.fillRect(at.x - radius * 0.6, at.y - radius * 0.18, radius * 1.2, radius * 0.36);
  else if (state !== 'resting') drawArrowhead(context, at, heading, radius * 0.55);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {View} view
 * @param {Fleet} fleet
 * @param {number} now
 */
function drawRoutes(context, view, fleet, now) {
  const progress = fleet.getProgress(now);
  const isLarge = isLargeFleet(fleet);
  context.globalAlpha = fleet.vehicles.length > 20 ? 0.35 : 0.55;
  for (const vehicle of isLarge ? [] : fleet.vehicles) {
    const remainingRoute = vehicle.getRemainingRoute();
    const end = remainingRoute.at(-1);
    if (!end) continue;
    strokePolyline(context, view, [vehicle.getPosition(progress) ?? end, ...remainingRoute], 'driving', 1.6);
    traceCircle(context, toScreenPoint(end, view), 3);
    context.stroke();
  }
  const rerouted = fleet.vehicles.filter(({reroutedAt}) => now - reroutedAt < REROUTED_MS);
  for (const vehicle of rerouted.slice(0, MAX_REROUTES_DRAWN)) {
    context.globalAlpha = clamp(2 - (2 * (now - vehicle.reroutedAt)) / REROUTED_MS, 0, 0.9);
    if (!isLarge) {
      context.setLineDash([3, 4]);
      strokePolyline(context, view, vehicle.previousRoute, 'resting', 1);
      context.setLineDash([]);
    }
    strokePolyline(context, view, vehicle.getRemainingRoute(), 'rerouted', isLarge ? 1 : 2);
  }
  context.globalAlpha = 1;
  return rerouted.length > 0;
}

/**
 * Returns whether anything is still moving or fading.
 * @param {CanvasRenderingContext2D} context
 * @param {View} view
 * @param {Fleet} fleet
 * @param {Vehicle | undefined} selected
 * @param {number} now
 */
export function drawFleet(context, view, fleet, selected, now) {
  const progress = fleet.getProgress(now);
  let isAnimating = drawRoutes(context, view, fleet, now);
  const selectedPosition = selected?.getPosition(progress);
  if (selected && selectedPosition) {
    const route = [selectedPosition, ...selected.getRemainingRoute()];
    strokePolyline(context, view, route, 'void', 6);
    strokePolyline(context, view, route, 'picked', 3);
  }
  const shown = [];
  for (const vehicle of fleet.vehicles) {
    const {origin, target} = vehicle;
    const position = vehicle.getPosition(progress);
    isAnimating ||= progress < 1 && !!origin && !!target && getDistance(origin, target) > 0;
    if (!position || vehicle === selected || !isInView([position], view)) continue;
    shown.push({vehicle, at: toScreenPoint(position, view)});
  }

  const badges = shown.length <= 2 * LARGE_FLEET_SIZE;
  const {low, high} = computeBounds(shown.map(({at}) => at));
  const spacing = Math.sqrt(((high.x - low.x) * (high.y - low.y)) / shown.length);
  const radius = badges ? clamp(8.5 - shown.length / 40, 4.5, 7.5) : clamp(spacing / 5, 2, 5);
  let last = '';
  for (const {vehicle, at} of shown) {
    const state = vehicle.getState(now);
    if (badges) {
      drawBadge(context, at, vehicle.heading, radius, state);
      continue;
    }
    if (state !== last) context.fillStyle = getColour(state === 'driving' ? 'crowd' : state);
    last = state;
    drawArrowhead(context, at, vehicle.heading, radius);
  }
  for (const {vehicle, at} of shown.length <= MAX_LABELS ? shown : []) {
    drawLabel(context, {x: at.x + 9, y: at.y - 11}, vehicle.name.slice(fleet.commonPrefixLength), 'text');
  }

  if (selected && selectedPosition) {
    const at = toScreenPoint(selectedPosition, view);
    traceCircle(context, at, 14);
    context.strokeStyle = getColour('picked');
    context.lineWidth = 1.5;
    context.stroke();
    drawBadge(context, at, selected.heading, 9, selected.getState(now) === 'stuck' ? 'stuck' : 'picked');
    drawLabel(context, {x: at.x + 15, y: at.y - 16}, selected.name.slice(fleet.commonPrefixLength), 'picked');
  }
  return isAnimating;
}
