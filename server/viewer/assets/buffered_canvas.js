import {createElement} from './dom.js';
import {getContext2d, resetCanvas} from './drawing.js';

/** @import {Painter, View} from './geometry.js' */

const SLICE_MS = 4;
// From the start of one painting to the start of the next.
const MIN_REPAINT_PERIOD_MS = 120;

/** @type {(a: View | undefined, b: View) => boolean} */
export const isSameView = (a, b) =>
  a?.scale === b.scale && a.left === b.left && a.top === b.top &&
  a.width === b.width && a.height === b.height && a.pixelRatio === b.pixelRatio;

/**
 * A double-buffered canvas that may take many frames to paint. The back buffer gets
 * one time slice per frame, while the front buffer is translated and scaled to the view.
 */
export class BufferedCanvas {
  canvas = createElement('canvas');
  #front = getContext2d(this.canvas);
  #back = getContext2d(createElement('canvas'), true);
  #paint;
  #version;
  /** @type {{view: View, version: number} | undefined} */
  #shown;
  /** @type {{view: View, version: number, steps: Iterator<void>} | undefined} */
  #painting;
  #started = -Infinity;

  /**
   * @param {Painter} paint
   * @param {() => number} [version] Its result changes whenever a repaint is needed.
   */
  constructor(paint, version = () => 0) {
    this.#paint = paint;
    this.#version = version;
  }

  /**
   * Call once per animation frame.
   * @param {View} view
   */
  advance(view) {
    const now = performance.now();
    const version = this.#version();
    const current = this.#shown?.version === version && isSameView(this.#shown.view, view);
    if (!this.#painting && !current && now - this.#started >= MIN_REPAINT_PERIOD_MS) {
      this.#started = now;
      resetCanvas(this.#back, view);
      this.#painting = {view, version, steps: this.#paint(this.#back, view)[Symbol.iterator]()};
    }
    if (this.#painting && this.#paintSlice(this.#painting.steps, now + SLICE_MS)) {
      this.#shown = this.#painting;
      this.#painting = undefined;
      resetCanvas(this.#front, this.#shown.view);
      this.#front.resetTransform();
      this.#front.drawImage(this.#back.canvas, 0, 0);
    }
    if (!this.#shown) return;
    const old = this.#shown.view;
    const scaleRatio = view.scale / old.scale;
    this.canvas.style.transform =
      `translate(${view.left - old.left * scaleRatio}px, ${view.top - old.top * scaleRatio}px) scale(${scaleRatio})`;
  }

  /**
   * Returns whether the painting is complete.
   * @param {Iterator<void>} steps
   * @param {number} deadline
   */
  #paintSlice(steps, deadline) {
    do {
      if (steps.next().done) return true;
      // Forces rasterization, which the browser would otherwise defer to the last slice.
      this.#back.getImageData(0, 0, 1, 1);
    } while (performance.now() < deadline);
    return false;
  }
}
