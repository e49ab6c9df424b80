import {drawArrowhead, drawLabel, getColour, traceCircle, tracePolyline} from './drawing.js';
import {clamp, getPointAtFraction, getPolylineLength, isInView, toScreenPoint} from './geometry.js';

/** @import {View} from './geometry.js' */
/** @import {GraphGeometry} from './graph_geometry.js' */

const BATCH_SIZE = 500;
// The minimum screen length of the median edge for each level of detail.
const MIN_EDGE_PX_FOR_NODES = 9;
const MIN_EDGE_PX_FOR_ARROWS = 26;
const MIN_EDGE_PX_FOR_STATION_LABELS = 50;
const MIN_EDGE_PX_FOR_NODE_LABELS = 110;

/**
 * @param {CanvasRenderingContext2D} context
 * @param {View} view
 * @param {GraphGeometry} graph
 */
function paintFloors(context, view, {floors}) {
  const gap = floors.names.length > 1 ? 5 : 0;
  floors.names.forEach((name, floor) => {
    const {x, y} = toScreenPoint(floors.getFloorCorner(floor), view);
    context.beginPath();
    context.roundRect(x + gap, y + gap, floors.size.x * view.scale - 2 * gap, floors.size.y * view.scale - 2 * gap, 10);
    context.fillStyle = getColour('panel');
    context.fill();
    if (floors.names.length > 1) drawLabel(context, {x: x + 18, y: y + 22}, name, 'text');
  });
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {View} view
 * @param {GraphGeometry} graph
 */
function* paintEdges(context, view, graph) {
  const typicalLengthPx = graph.typicalLength * view.scale;
  context.strokeStyle = context.fillStyle = getColour('lane');
  context.globalAlpha = clamp(typicalLengthPx / 3, 0.45, 1);
  const width = typicalLengthPx < MIN_EDGE_PX_FOR_NODES ? 1 / view.pixelRatio : clamp(typicalLengthPx / 18, 1, 3);
  for (const [index, edge] of graph.edges.entries()) {
    if (index % BATCH_SIZE === 0) yield;
    if (edge.isReturn) continue;
    const isLift = graph.nodes[edge.from].floor !== graph.nodes[edge.to].floor;
    for (const points of edge.curves) {
      if (!isInView(points, view)) continue;
      if (edge.locked || isLift) context.setLineDash(isLift ? [1, 5] : [5, 5]);
      context.lineWidth = isLift ? 1 : width;
      tracePolyline(context, view, points);
      context.stroke();
      if (edge.locked || isLift) context.setLineDash([]);
      if (edge.twoWay || getPolylineLength(points) * view.scale < MIN_EDGE_PX_FOR_ARROWS) continue;
      const middle = getPointAtFraction(points, 0.55);
      drawArrowhead(context, toScreenPoint(middle, view), middle.heading, 3 + width * 0.8);
    }
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {View} view
 * @param {GraphGeometry} graph
 */
function* paintNodes(context, view, graph) {
  const typicalLengthPx = graph.typicalLength * view.scale;
  if (typicalLengthPx < MIN_EDGE_PX_FOR_NODES) return;
  const radius = clamp(typicalLengthPx / 14, 1.5, 3.5);
  const named = [];
  context.fillStyle = context.strokeStyle = getColour('node');
  context.lineWidth = 1;
  context.setLineDash([2, 2]);
  for (const [index, node] of graph.nodes.entries()) {
    if (index % BATCH_SIZE === 0) yield;
    if (!isInView([node], view)) continue;
    const at = toScreenPoint(node, view);
    traceCircle(context, at, radius);
    if (node.station && !node.station.locked) context.rect(at.x - radius - 1, at.y - radius - 1, 2 * radius + 2, 2 * radius + 2);
    context.fill();
    if (node.station?.locked) context.strokeRect(at.x - radius - 3, at.y - radius - 3, 2 * radius + 6, 2 * radius + 6);
    if (typicalLengthPx >= (node.station ? MIN_EDGE_PX_FOR_STATION_LABELS : MIN_EDGE_PX_FOR_NODE_LABELS)) named.push(node);
  }
  context.setLineDash([]);
  // A label is omitted if it would share an 8 x 8 pixel box with another.
  const occupiedBoxes = new Set();
  for (const node of named.sort((a, b) => Number(!a.station) - Number(!b.station))) {
    const {x, y} = toScreenPoint(node, view);
    const text = node.station?.locked ? `${node.station.id} (locked)` : node.station?.id ?? node.id;
    const boxes = [];
    for (let box = x >> 3; box <= (x + 14 + Math.min(context.measureText(text).width, 180)) >> 3; box++) {
      boxes.push(`${box},${y >> 3}`, `${box},${(y >> 3) + 1}`);
    }
    if (boxes.some((box) => occupiedBoxes.has(box))) continue;
    for (const box of boxes) occupiedBoxes.add(box);
    drawLabel(context, {x: x + 7, y: y + 12}, text, node.station ? 'text' : 'quiet');
    yield;
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {View} view
 * @param {GraphGeometry} graph
 */
export function* paintGraph(context, view, graph) {
  paintFloors(context, view, graph);
  yield* paintEdges(context, view, graph);
  yield* paintNodes(context, view, graph);
}
