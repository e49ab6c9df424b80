import {createElement} from './dom.js';
import {getColour, getContext2d, mixPixelColour} from './drawing.js';
import {clamp} from './geometry.js';

/** @import {View} from './geometry.js' */

const TILE_SIZE = 256;
const MAX_CACHED_TILES = 400;
// Where cells share a pixel the highest shade shows, so that every wall stays visible.
const UNKNOWN = 0;
const FLOOR = 1;
const WALL = 255;

/**
 * @param {string} encoding
 * @param {number} byte
 */
function getShade(encoding, byte) {
  const getCostShade = (/** @type {number} */ fraction) => FLOOR + Math.ceil(fraction * (WALL - FLOOR - 1));
  if (encoding === 'CELL_ENCODING_COST') return byte === 0 ? WALL : getCostShade(Math.log(byte) / Math.log(255));
  const wallThreshold = encoding === 'CELL_ENCODING_OCCUPANCY' ? 99 : 253;
  if (byte === 255) return UNKNOWN;
  return byte >= wallThreshold ? WALL : getCostShade(byte / wallThreshold);
}

/** A grid's cells, as tiles that are rendered on demand for each level of detail. */
export class GridRenderer {
  #rows;
  #shades;
  #pixels = Uint32Array.from({length: 256}, (_, shade) => {
    if (shade === UNKNOWN) return mixPixelColour('unknown', 'unknown', 0);
    return shade === WALL ? mixPixelColour('wall', 'wall', 0) : mixPixelColour('floor', 'costly', (shade - FLOOR) / (WALL - FLOOR));
  });
  /** @type {Map<string, HTMLCanvasElement>} */
  #tiles = new Map();

  /**
   * @param {Uint8Array[]} rows From the top down.
   * @param {string} encoding
   */
  constructor(rows, encoding) {
    this.#rows = rows;
    this.#shades = Uint8Array.from({length: 256}, (_, byte) => getShade(encoding, byte));
  }

  /**
   * @param {number} column
   * @param {number} row From the top.
   */
  isOpen(column, row) {
    const shade = this.#shades[this.#rows[row]?.[column]] ?? WALL;
    return shade !== UNKNOWN && shade !== WALL;
  }

  /**
   * Unknown cells are not walls, since some vehicles may enter them.
   * @param {number} row From the top.
   * @param {number} from
   * @param {number} to Exclusive.
   */
  isWallSpan(row, from, to) {
    return this.#rows[row].subarray(from, to).every((byte) => this.#shades[byte] === WALL);
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {View} view
   */
  *paint(context, view) {
    const {scale, left, top, pixelRatio} = view;
    const width = this.#rows[0].length;
    const height = this.#rows.length;
    const stride = 2 ** Math.max(0, Math.floor(-Math.log2(scale * pixelRatio)));
    const span = TILE_SIZE * stride;
    const snap = (/** @type {number} */ at) => Math.round(at * pixelRatio) / pixelRatio;
    const first = {x: clamp(-left / scale, 0, width), y: clamp(-top / scale, 0, height)};
    const end = {x: clamp((view.width - left) / scale, 0, width), y: clamp((view.height - top) / scale, 0, height)};
    context.imageSmoothingEnabled = scale * pixelRatio < 2;
    for (let y = first.y - (first.y % span); y < end.y; y += span) {
      for (let x = first.x - (first.x % span); x < end.x; x += span) {
        const tile = yield* this.#getTile(Math.round(x), Math.round(y), stride);
        const [x0, x1] = [x, Math.min(x + span, width)].map((at) => snap(at * scale + left));
        const [y0, y1] = [y, Math.min(y + span, height)].map((at) => snap(at * scale + top));
        context.drawImage(tile, x0, y0, x1 - x0, y1 - y0);
        yield;
      }
    }
    context.strokeStyle = getColour('line');
    context.strokeRect(left - 0.5, top - 0.5, snap(width * scale) + 1, snap(height * scale) + 1);
    if (scale < 10) return;
    context.fillStyle = getColour('void');
    context.globalAlpha = 0.22;
    for (let x = Math.ceil(first.x); x < end.x; x++) context.fillRect(snap(x * scale + left), top, 1, height * scale);
    for (let y = Math.ceil(first.y); y < end.y; y++) context.fillRect(left, snap(y * scale + top), width * scale, 1);
  }

  /**
   * @param {number} left The first column.
   * @param {number} top
   * @param {number} stride Cells per pixel along each axis.
   * @returns {Generator<void, HTMLCanvasElement>}
   */
  *#getTile(left, top, stride) {
    const key = `${left},${top},${stride}`;
    const cached = this.#tiles.get(key);
    if (cached) return cached;
    const rows = this.#rows.slice(top, top + TILE_SIZE * stride).map((row) => row.subarray(left, left + TILE_SIZE * stride));
    const image = new ImageData(Math.ceil(rows[0].length / stride), Math.ceil(rows.length / stride));
    const pixels = new Uint32Array(image.data.buffer);
    for (let y = 0; y < image.height; y++) {
      this.#shadeRow(rows.slice(y * stride, (y + 1) * stride), stride, pixels.subarray(y * image.width));
      if ((y * stride * stride) % 1024 === 0) yield;
    }
    const tile = Object.assign(createElement('canvas'), {width: image.width, height: image.height});
    getContext2d(tile, true).putImageData(image, 0, 0);
    if (this.#tiles.size >= MAX_CACHED_TILES) this.#tiles.clear();
    this.#tiles.set(key, tile);
    return tile;
  }

  /**
   * @param {Uint8Array[]} rows The cells under one row of pixels.
   * @param {number} stride
   * @param {Uint32Array} out
   */
  #shadeRow(rows, stride, out) {
    const shades = this.#shades;
    const shift = Math.log2(stride) | 0;
    const highest = new Uint8Array(Math.ceil(rows[0].length / stride));
    for (const row of rows) {
      for (let x = 0; x < row.length; x++) {
        if (shades[row[x]] > highest[x >> shift]) highest[x >> shift] = shades[row[x]];
      }
    }
    for (let x = 0; x < highest.length; x++) out[x] = this.#pixels[highest[x]];
  }
}
