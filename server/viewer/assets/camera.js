import {clamp, interpolate} from './geometry.js';

/** @import {Point, MapGeometry, View} from './geometry.js' */

const MARGIN = 22;

/** The visible part of a map. Fits the whole map until the first pan or zoom. */
export class Camera {
  #geometry;
  /** @type {{centre: Point, scale: number} | undefined} */
  #focus;

  /** @param {MapGeometry} geometry */
  constructor(geometry) {
    this.#geometry = geometry;
  }

  /**
   * Copies the centre and scale of `other`, if its map has the same size.
   * @param {Camera} other
   */
  restoreFrom(other) {
    const {width, height} = other.#geometry;
    if (width === this.#geometry.width && height === this.#geometry.height) this.#focus = other.#focus;
  }

  /**
   * @param {number} width
   * @param {number} height
   * @returns {View}
   */
  getView(width, height) {
    const {centre, scale} = this.#focus ?? this.#computeFit(width, height);
    const left = Math.round(width / 2 - centre.x * scale);
    const top = Math.round(height / 2 - centre.y * scale);
    return {scale, left, top, width, height, pixelRatio: devicePixelRatio};
  }

  fitToMap() {
    this.#focus = undefined;
  }

  /**
   * @param {View} view
   * @param {Point} centre
   */
  centreOn(view, centre) {
    this.#setFocus(centre, view.scale);
  }

  /**
   * @param {View} view
   * @param {number} right In pixels.
   * @param {number} down
   */
  pan(view, right, down) {
    const {centre, scale} = this.#focus ?? this.#computeFit(view.width, view.height);
    this.#setFocus({x: centre.x - right / scale, y: centre.y - down / scale}, scale);
  }

  /**
   * @param {View} view
   * @param {number} factor
   * @param {Point} [anchor] Keeps its screen position.
   */
  zoom(view, factor, anchor) {
    const fitted = this.#computeFit(view.width, view.height);
    const {centre, scale} = this.#focus ?? fitted;
    const maxScale = this.#geometry.isGrid ? Math.max(80, fitted.scale) : fitted.scale * 5000;
    const next = clamp(scale * factor, fitted.scale / 2, maxScale);
    this.#setFocus(interpolate(anchor ?? centre, centre, scale / next), next);
  }

  /**
   * @param {Point} centre
   * @param {number} scale
   */
  #setFocus({x, y}, scale) {
    this.#focus = {centre: {x: clamp(x, 0, this.#geometry.width), y: clamp(y, 0, this.#geometry.height)}, scale};
  }

  /**
   * @param {number} width
   * @param {number} height
   */
  #computeFit(width, height) {
    const geometry = this.#geometry;
    const getAvailableSize = (/** @type {number} */ side) => Math.max(side - 2 * MARGIN, side / 2, 1);
    const scale = Math.min(getAvailableSize(width) / geometry.width, getAvailableSize(height) / geometry.height);
    return {centre: {x: geometry.width / 2, y: geometry.height / 2}, scale};
  }
}
