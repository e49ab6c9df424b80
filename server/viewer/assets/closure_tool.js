// The pointer tool that selects the cells or edges to close.

import {getDistance} from './geometry.js';
import {drawMarks} from './layers.js';
import {resolveMarks} from './marks.js';
import {showToast} from './notices.js';

/** @import {Point, Target, MapGeometry, View} from './geometry.js' */
/** @import {LayerEditor} from './layer_editor.js' */
/** @import {Pane, Tool} from './pane.js' */

// The maximum distance from a click to an edge, and from its press to its release.
const HIT_RADIUS_PX = 10;

/** @implements {Tool} */
export class ClosureTool {
  #editor;
  #geometry;
  #pane;
  /** @type {Target[]} What the current gesture would close. */
  #targets = [];
  #isAreaDrag = false;

  /**
   * @param {LayerEditor} editor
   * @param {MapGeometry} geometry
   * @param {Pane} pane
   */
  constructor(editor, geometry, pane) {
    this.#editor = editor;
    this.#geometry = geometry;
    this.#pane = pane;
  }

  get hint() {
    if (this.#geometry.isGrid) return 'Drag over an area to close it for every vehicle. Shift-drag pans.';
    return `Click a lane${this.#geometry.metresPerUnit ? ', or drag over an area,' : ''} to close it. Shift-drag pans.`;
  }

  /** @param {Point} [point] */
  hover(point) {
    this.#setTargets(point ? this.#geometry.findTargetsAt(point, this.#hitRadius) : [], false);
  }

  /** @param {Point} point */
  click(point) {
    this.hover(point);
    this.endDrag(true);
  }

  /**
   * A drag shorter than the hit radius, and on a grid shorter than one cell, counts as a click at `from`.
   * @param {Point} from
   * @param {Point} to
   */
  drag(from, to) {
    if (getDistance(from, to) < Math.min(this.#hitRadius, this.#geometry.isGrid ? 1 : Infinity)) this.hover(from);
    else this.#setTargets(this.#geometry.findTargetsInRectangle(from, to), true);
  }

  /** @param {boolean} done */
  endDrag(done) {
    if (done && this.#targets.length > 0) this.#editor.addClosure(this.#targets.map(({change}) => change));
    else if (done) showToast(`Nothing was closed: ${this.#describeMiss()}.`, {state: 'failed'});
    this.hover();
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {View} view
   */
  draw(context, view) {
    drawMarks(context, view, resolveMarks(this.#targets, this.#geometry), 'text');
  }

  get #hitRadius() {
    return HIT_RADIUS_PX / this.#pane.view.scale;
  }

  #describeMiss() {
    if (this.#geometry.isGrid) return 'that is off the map';
    if (!this.#isAreaDrag) return 'there is no lane there';
    return this.#geometry.metresPerUnit ? 'the area touches no lane' : 'this map has no coordinates, so click a lane';
  }

  /**
   * @param {Target[]} targets
   * @param {boolean} isAreaDrag
   */
  #setTargets(targets, isAreaDrag) {
    this.#targets = targets.map((target) => ({...target, change: {...target.change, blocked: true}}));
    this.#isAreaDrag = isAreaDrag;
    this.#pane.redraw();
  }
}
