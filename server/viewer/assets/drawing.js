// Colours and shared drawing primitives.

import {toScreenPoint} from './geometry.js';

/** @import {Point, View} from './geometry.js' */

const styles = getComputedStyle(document.documentElement);
/** @type {Map<string, string>} */
const colours = new Map();

/** @param {string} name Of a variable in style.css. */
export function getColour(name) {
  let value = colours.get(name);
  if (!value) colours.set(name, (value = styles.getPropertyValue(`--${name}`).trim()));
  return value;
}

/**
 * A mix of two colours, as four bytes of an ImageData.
 * @param {string} from
 * @param {string} to
 * @param {number} fraction
 */
export function mixPixelColour(from, to, fraction, alpha = 255) {
  const channels = [1, 3, 5].map((at) => {
    const [a, b] = [from, to].map((name) => parseInt(getColour(name).slice(at, at + 2), 16));
    return a + (b - a) * fraction;
  });
  return new Uint32Array(Uint8ClampedArray.of(...channels, alpha).buffer)[0];
}

/** @param {HTMLCanvasElement} canvas */
export function getContext2d(canvas, inMemory = false) {
  const context = canvas.getContext('2d', {willReadFrequently: inMemory});
  if (!context) throw new Error('canvas.getContext("2d") returned null');
  return context;
}

/**
 * Clears a canvas, gives it the view's size, and sets it to draw in CSS pixels.
 * @param {CanvasRenderingContext2D} context
 * @param {View} view
 */
export function resetCanvas(context, {width, height, pixelRatio}) {
  const {canvas} = context;
  const pixelWidth = Math.round(width * pixelRatio);
  const pixelHeight = Math.round(height * pixelRatio);
  if (canvas.width !== pixelWidth || canvas.height !== pixelHeight) {
    Object.assign(canvas, {width: pixelWidth, height: pixelHeight});
    Object.assign(canvas.style, {width: `${width}px`, height: `${height}px`});
  }
  context.reset();
  context.scale(pixelRatio, pixelRatio);
  context.lineJoin = 'round';
  context.font = `500 11px ${styles.fontFamily}`;
  context.textBaseline = 'middle';
}

/**
 * Begins a path.
 * @param {CanvasRenderingContext2D} context
 * @param {View} view
 * @param {Point[]} points
 */
export function tracePolyline(context, {scale, left, top}, points) {
  context.beginPath();
  for (const {x, y} of points) context.lineTo(x * scale + left, y * scale + top);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {View} view
 * @param {Point[]} points
 * @param {string} name A colour name.
 * @param {number} width
 */
export function strokePolyline(context, view, points, name, width) {
  tracePolyline(context, view, points);
  context.strokeStyle = getColour(name);
  context.lineWidth = width;
  context.stroke();
}

/**
 * Begins a path.
 * @param {CanvasRenderingContext2D} context
 * @param {Point} at In screen coordinates, as in the functions below.
 * @param {number} radius
 */
export function traceCircle(context, at, radius) {
  context.beginPath();
  context.arc(at.x, at.y, radius, 0, 2 * Math.PI);
}

/**
 * Fills a triangle.
 * @param {CanvasRenderingContext2D} context
 * @param {Point} at
 * @param {number} heading
 * @param {number} size
 */
export function drawArrowhead(context, {x, y}, heading, size) {
  const dx = Math.cos(heading) * size;
  const dy = Math.sin(heading) * size;
  context.beginPath();
  context.moveTo(x + dx * 1.15, y + dy * 1.15);
  context.lineTo(x - 0.7 * dx - 0.8 * dy, y - 0.7 * dy + 0.8 * dx);
  context.lineTo(x - 0.7 * dx + 0.8 * dy, y - 0.7 * dy - 0.8 * dx);
  context.fill();
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Point} at
 * @param {string} text
 * @param {string} name A colour name.
 */
export function drawLabel(context, {x, y}, text, name) {
  const shown = text.length > 28 ? `${text.slice(0, 27)}…` : text;
  context.strokeStyle = getColour('void');
  context.lineWidth = 3;
  context.strokeText(shown, x, y);
  context.fillStyle = getColour(name);
  context.fillText(shown, x, y);
}

/**
 * A start, a via point or a goal.
 * @param {CanvasRenderingContext2D} context
 * @param {View} view
 * @param {Point} point
 * @param {string} letter
 */
export function drawPin(context, view, point, letter) {
  const at = toScreenPoint(point, view);
  traceCircle(context, at, 9);
  context.fillStyle = getColour('void');
  context.fill();
  context.fillStyle = context.strokeStyle = getColour('picked');
  context.lineWidth = 2;
  context.stroke();
  context.fillText(letter, at.x - context.measureText(letter).width / 2, at.y + 0.5);
}
