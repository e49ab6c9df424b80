import {isSameView} from './buffered_canvas.js';
import {createElement} from './dom.js';
import {getContext2d, resetCanvas} from './drawing.js';
import {getDistance, interpolate} from './geometry.js';

/** @import {BufferedCanvas} from './buffered_canvas.js' */
/** @import {Camera} from './camera.js' */
/** @import {Point, View} from './geometry.js' */

/**
 * @typedef {object} Tool What the pointer does, in plane coordinates.
 * @property {(point: Point) => void} [click]
 * @property {(point?: Point) => void} [hover]
 * @property {(from: Point, to: Point) => void} [drag] Replaces panning.
 * @property {(done: boolean) => void} [endDrag] Commits the drag if `done`, and otherwise cancels it.
 *
 * @typedef {(context: CanvasRenderingContext2D, view: View, now: number) => boolean} Animator
 *     Draws what moves, and returns whether it will look different in the next frame.
 */

// A press that moves less than this many pixels is a click.
const CLICK_TOLERANCE_PX = 4;
const DOUBLE_CLICK_TOLERANCE_PX = 10;
export const ZOOM_STEP = 1.5;

/** A viewport on a map: BufferedCanvas layers, an animated canvas above them, and gesture handling. */
export class Pane {
  element = createElement('div', 'pane');
  /** @type {Tool} */
  tool = {};
  #camera;
  #buffers;
  #animate;
  #context = getContext2d(createElement('canvas'));
  #size = {width: 0, height: 0};
  /** @type {View | undefined} Unset while the animated canvas is out of date. */
  #drawnView;
  /** @type {Map<number, Point>} Where each pressed pointer is, in pixels. */
  #pointers = new Map();
  /** @type {{at: Point, point: Point, tool: Tool, moved: boolean, isRepeat?: boolean} | undefined} */
  #press;

  /**
   * @param {Camera} camera
   * @param {BufferedCanvas[]} buffers From the bottom up.
   * @param {Animator} animate
   * @param {AbortSignal} signal Removes the pane.
   */
  constructor(camera, buffers, animate, signal) {
    this.#camera = camera;
    this.#buffers = buffers;
    this.#animate = animate;
    this.element.tabIndex = 0;
    this.element.role = 'application';
    this.element.ariaLabel = 'Map. Arrow keys pan, plus and minus zoom, 0 fits.';
    this.element.append(...buffers.map((buffer) => buffer.canvas), this.#context.canvas);
    this.#addListeners();

    const observer = new ResizeObserver(([{contentRect}]) => {
      this.#size = {width: Math.floor(contentRect.width), height: Math.floor(contentRect.height)};
    });
    observer.observe(this.element);
    signal.addEventListener('abort', () => {
      observer.disconnect();
      this.element.remove();
    });
    const frame = (/** @type {number} */ now) => {
      if (signal.aborted) return;
      requestAnimationFrame(frame);
      if (this.#size.width > 0 && this.#size.height > 0) this.#draw(now);
    };
    requestAnimationFrame(frame);
  }

  get view() {
    return this.#camera.getView(this.#size.width, this.#size.height);
  }

  /** Whether a click or a drag has begun and not ended. */
  get isPressed() {
    return !!this.#press;
  }

  redraw() {
    this.#drawnView = undefined;
  }

  /** Cancels the drag or click in progress. */
  cancelGesture() {
    this.#press?.tool.endDrag?.(false);
    this.#press = undefined;
  }

  /** @param {number} now */
  #draw(now) {
    const {view} = this;
    for (const buffer of this.#buffers) buffer.advance(view);
    if (isSameView(this.#drawnView, view)) return;
    resetCanvas(this.#context, view);
    this.#drawnView = this.#animate(this.#context, view, now) ? undefined : view;
  }

  /** @param {MouseEvent} event */
  #getEventPosition(event) {
    const box = this.element.getBoundingClientRect();
    const at = {x: event.clientX - box.left, y: event.clientY - box.top};
    const {scale, left, top} = this.view;
    return {at, point: {x: (at.x - left) / scale, y: (at.y - top) / scale}};
  }

  #addListeners() {
    const {element} = this;
    element.onpointerdown = (event) => {
      element.setPointerCapture(event.pointerId);
      const {at, point} = this.#getEventPosition(event);
      this.#pointers.set(event.pointerId, at);
      this.cancelGesture();
      if (this.#pointers.size === 1 && event.button === 0 && !event.shiftKey) {
        this.#press = {at, point, tool: this.tool, moved: false};
      }
    };
    // Only mouse events count clicks. This one follows its pointer event.
    element.onmousedown = ({detail}) => {
      if (this.#press) this.#press.isRepeat = detail > 1;
    };
    element.onpointermove = (event) => this.#handlePointerMove(event);
    element.onpointerup = (event) => {
      const press = this.#press;
      this.#pointers.delete(event.pointerId);
      this.#press = undefined;
      if (!press) return;
      // The second click of a double click is ignored, even if the pointer moves slightly.
      const isIgnored = press.isRepeat && getDistance(this.#getEventPosition(event).at, press.at) < DOUBLE_CLICK_TOLERANCE_PX;
      if (press.moved) press.tool.endDrag?.(!isIgnored);
      else if (!isIgnored) press.tool.click?.(press.point);
    };
    element.onpointercancel = (event) => {
      this.#pointers.delete(event.pointerId);
      this.cancelGesture();
    };
    element.onpointerleave = () => this.tool.hover?.();
    element.oncontextmenu = (event) => event.preventDefault();
    element.addEventListener('wheel', (event) => {
      event.preventDefault();
      // Some mice count in lines, and a touchpad's pinch comes with Ctrl.
      const rate = event.deltaMode !== 0 ? 0.06 : event.ctrlKey ? 0.01 : 0.002;
      this.#camera.zoom(this.view, Math.exp(-event.deltaY * rate), this.#getEventPosition(event).point);
    }, {passive: false});
    element.onkeydown = (event) => this.#handleKeyDown(event);
  }

  /** @param {PointerEvent} event */
  #handlePointerMove(event) {
    const {at, point} = this.#getEventPosition(event);
    const last = this.#pointers.get(event.pointerId);
    if (!last) return this.tool.hover?.(point);
    const press = this.#press;
    if (press && !(press.moved ||= getDistance(at, press.at) >= CLICK_TOLERANCE_PX)) return;
    this.#pointers.set(event.pointerId, at);
    if (press?.tool.drag) return press.tool.drag(press.point, point);
    const other = [...this.#pointers.values()].find((position) => position !== at);
    const panTarget = other ? interpolate(last, at, 0.5) : at;
    this.#camera.pan(this.view, panTarget.x - last.x, panTarget.y - last.y);
    if (other) this.#camera.zoom(this.view, (getDistance(at, other) || 1) / (getDistance(last, other) || 1));
  }

  /** @param {KeyboardEvent} event */
  #handleKeyDown(event) {
    const camera = this.#camera;
    const step = 80;
    /** @type {Record<string, () => void>} */
    const actions = {
      '+': () => camera.zoom(this.view, ZOOM_STEP),
      '=': () => camera.zoom(this.view, ZOOM_STEP),
      '-': () => camera.zoom(this.view, 1 / ZOOM_STEP),
      '0': () => camera.fitToMap(),
      ArrowLeft: () => camera.pan(this.view, step, 0),
      ArrowRight: () => camera.pan(this.view, -step, 0),
      ArrowUp: () => camera.pan(this.view, 0, step),
      ArrowDown: () => camera.pan(this.view, 0, -step),
    };
    if (event.ctrlKey || event.metaKey || event.altKey || !actions[event.key]) return;
    event.preventDefault();
    actions[event.key]();
  }
}
