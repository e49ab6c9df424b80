import {decodeBase64} from './api.js';
import {isSameView} from './buffered_canvas.js';
import {mixPixelColour, strokePolyline} from './drawing.js';
import {getExpansionCount} from './formatting.js';
import {clamp} from './geometry.js';

/** @import {Point, MapGeometry, View} from './geometry.js' */
/** @import {Responses} from './messages.js' */

const SHADE_COUNT = 64;
// Added to an index that represents a block of cells.
const BLOCK_FLAG = 2 ** 31;
const BLOCK_SIDE = 15;

/** A recorded search, which can be drawn as it stood after any number of expansions. */
export class SearchRenderer {
  #isGrid;
  #xs;
  #ys;
  #ramp;
  /** @type {Map<number, Point>} The far corner of each expansion that is a block. */
  #ends = new Map();
  /** @type {{view: View, image: ImageData, count: number} | undefined} */
  #drawn;

  /**
   * @param {Responses['Search']} response
   * @param {MapGeometry} geometry
   */
  constructor({stages, expanded}, geometry) {
    const entries = new Uint32Array(decodeBase64(expanded).buffer);
    this.#isGrid = geometry.isGrid;
    this.#xs = new Float32Array(entries.length);
    this.#ys = new Float32Array(entries.length);
    entries.forEach((entry, i) => {
      const index = entry % BLOCK_FLAG;
      ({x: this.#xs[i], y: this.#ys[i]} = geometry.getPoint(index));
      if (entry === index) return;
      const {width, height} = geometry;
      const x = Math.min((index % width) + BLOCK_SIDE, width) - 1;
      const y = Math.min(Math.floor(index / width) + BLOCK_SIDE, height) - 1;
      this.#ends.set(i, geometry.getPoint(y * width + x));
    });
    const alpha = geometry.isGrid && (entries.length > 300 || this.#ends.size > 0) ? 150 : 255;
    this.#ramp = Array.from({length: SHADE_COUNT}, (_, shade) => mixPixelColour('early', 'late', shade / (SHADE_COUNT - 1), alpha));
    this.stages = stages.map(({route, way = []}) => ({route, points: geometry.buildRouteLine(way).points}));
    this.total = getExpansionCount(stages[stages.length - 1].route);
  }

  /**
   * The stages completed within `count` expansions.
   * @param {number} count
   */
  getReachedStages(count) {
    return this.stages.filter(({route}) => getExpansionCount(route) <= count);
  }

  /**
   * Replaces what is on the canvas.
   * @param {CanvasRenderingContext2D} context
   * @param {View} view
   * @param {number} count
   */
  draw(context, view, count) {
    context.putImageData(this.#renderExpansions(context.canvas, view, Math.min(count, this.#xs.length)), 0, 0);
    const reachedStages = this.getReachedStages(count);
    const best = reachedStages.pop();
    context.globalAlpha = 0.75;
    for (const {points} of reachedStages) strokePolyline(context, view, points, 'rerouted', 1.25);
    context.globalAlpha = 1;
    if (!best) return;
    strokePolyline(context, view, best.points, 'void', 5);
    strokePolyline(context, view, best.points, 'picked', 2.5);
  }

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {View} view
   * @param {number} count
   */
  #renderExpansions({width, height}, view, count) {
    if (!this.#drawn || !isSameView(this.#drawn.view, view) || this.#drawn.count > count) {
      this.#drawn = {view, image: new ImageData(width, height), count: 0};
    }
    const {image} = this.#drawn;
    const pixels = new Uint32Array(image.data.buffer);
    const total = this.#xs.length;
    const scale = view.scale * view.pixelRatio;
    // Fewer expansions get larger dots, so that they stay visible.
    const dot = Math.round(clamp(300 / Math.sqrt(total), 1, this.#isGrid ? 3 : 9)) * view.pixelRatio;
    const half = Math.max(this.#isGrid ? scale : 0, dot) / 2;
    for (let i = this.#drawn.count; i < count; i++) {
      const x = this.#xs[i] * scale + view.left * view.pixelRatio;
      const y = this.#ys[i] * scale + view.top * view.pixelRatio;
      const end = this.#ends.get(i);
      const endX = end ? x + (end.x - this.#xs[i]) * scale : x;
      const endY = end ? y + (end.y - this.#ys[i]) * scale : y;
      const left = Math.max(Math.round(x - half), 0);
      const right = Math.min(Math.round(endX + half), width);
      const bottom = Math.min(Math.round(Math.max(y, endY) + half), height);
      const shade = this.#ramp[Math.floor((i / total) * SHADE_COUNT)];
      for (let row = Math.max(Math.round(Math.min(y, endY) - half), 0); row < bottom; row++) {
        for (let column = left; column < right; column++) pixels[row * width + column] = shade;
      }
    }
    this.#drawn.count = count;
    return image;
  }
}
