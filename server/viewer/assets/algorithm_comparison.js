// Several algorithms on one trip, side by side.

import {callApi, getErrorMessage} from './api.js';
import {BufferedCanvas} from './buffered_canvas.js';
import {Camera} from './camera.js';
import {DiagnosisView} from './diagnosis_view.js';
import {createElement, getElement, setText} from './dom.js';
import {drawPin} from './drawing.js';
import * as text from './formatting.js';
import {highlightLayers, paintLayers} from './layers.js';
import {Pane} from './pane.js';
import {SearchRenderer} from './search_renderer.js';

/** @import {Point, MapGeometry, View} from './geometry.js' */
/** @import {Layers} from './layers.js' */
/** @import {Layer} from './marks.js' */
/** @import {Algorithm, Location} from './messages.js' */

/**
 * @typedef {{point: Point, location: Location}} Stop
 * @typedef {object} ComparisonInput
 * @property {string} map
 * @property {MapGeometry} geometry
 * @property {Stop} start
 * @property {Stop} goal
 * @property {Algorithm[]} algorithms
 * @property {Layers} layers
 * @property {(name: string) => void} showLayer
 */

const PLAYBACK_MS = 7000;
const MAX_BOUNDS_SHOWN = 3;

/** The pane that shows one algorithm's search. */
class AlgorithmPane {
  /** @type {SearchRenderer | undefined} */
  renderer;
  algorithmSelect = createElement('select');
  #input;
  /** @type {{all: Layer[], version: number}} As they were at the time of the search. */
  #layers = {all: [], version: 0};
  #diagnosis;
  #count = 0;
  #time = '';
  #expansionLabel = createElement('span', 'work quiet');
  #result = createElement('span', 'result name');
  #footer = createElement('footer', '', this.#result);

  /**
   * @param {ComparisonInput} input
   * @param {string} algorithm
   * @param {Camera} camera
   * @param {AbortSignal} signal
   */
  constructor(input, algorithm, camera, signal) {
    this.#input = input;
    this.#diagnosis = new DiagnosisView(input);
    const usable = input.algorithms.filter(({gridsOnly}) => input.geometry.isGrid || !gridsOnly);
    this.algorithmSelect.append(...usable.map(({id = '', title}) => new Option(title, id, false, id === algorithm)));
    this.algorithmSelect.ariaLabel = 'Algorithm';
    const buffers = [
      new BufferedCanvas((context, view) => input.geometry.paint(context, view)),
      new BufferedCanvas((context, view) => paintLayers(context, view, this.#layers.all), () => this.#layers.version),
    ];
    this.pane = new Pane(camera, buffers, (context, view) => this.#draw(context, view), signal);
    this.element = createElement('section', '', createElement('header', '', this.algorithmSelect, this.#expansionLabel),
      createElement('div', 'picture', this.pane.element), this.#footer, this.#diagnosis.element);
  }

  /** @param {string} message */
  reset(message) {
    this.renderer = undefined;
    this.#footer.replaceChildren(this.#result);
    setText(this.#result, message);
    setText(this.#expansionLabel, '');
    this.#diagnosis.setDiagnosis();
    this.pane.redraw();
  }

  /**
   * @param {string | undefined} heuristic
   * @param {AbortSignal} signal
   */
  async search(heuristic, signal) {
    const {map, geometry, start, goal, layers} = this.#input;
    this.#layers = {all: layers.all, version: layers.version};
    const algorithm = this.algorithmSelect.value || undefined;
    // Only a straight line is a lower bound for routes at any angle.
    if (heuristic && algorithm === 'ALGORITHM_THETA_STAR') heuristic = 'HEURISTIC_EUCLIDEAN';
    const plan = {map, start: start.location, goals: [goal.location], options: {algorithm, heuristic}};
    try {
      const recorded = await callApi('Search', {plan, record: true}, signal);
      const {stages} = await callApi('Search', {plan}, signal);
      this.#time = text.formatSearchTime(stages[stages.length - 1].route);
      this.renderer = new SearchRenderer(recorded, geometry);
      this.#count = -1;
    } catch (error) {
      if (!signal.aborted) this.reset(getErrorMessage(error));
    }
  }

  /** @param {number} count Expansions since the start. */
  showProgress(count) {
    const {renderer} = this;
    if (!renderer || this.#count === Math.min(count, renderer.total)) return;
    this.#count = Math.min(count, renderer.total);
    this.pane.redraw();
    setText(this.#expansionLabel, text.formatCount(this.#count, 'expansion') + (count >= renderer.total ? ` in ${this.#time}` : ''));
    const routes = renderer.getReachedStages(count).map(({route}) => route);
    const best = routes.at(-1);
    let result = best ? text.formatOutcome(best.outcome) : 'Searching';
    result = result[0].toUpperCase() + result.slice(1);
    if (best?.outcome === 'OUTCOME_FOUND') result = `Cost ${text.formatNumber(best.cost ?? 0)}`;
    if (best && (best.algorithm ?? '') !== this.algorithmSelect.value) {
      result += ` (ran ${text.formatAlgorithm(this.#input.algorithms, best.algorithm)})`;
    }
    setText(this.#result, result);
    this.#diagnosis.setDiagnosis(best?.diagnosis);
    const bounds = [...new Set(routes
      .filter(({outcome}) => outcome === 'OUTCOME_FOUND')
      .map(({bound}) => (bound ? text.formatBound(bound) : 'no bound')))];
    bounds.splice(1, bounds.length - MAX_BOUNDS_SHOWN);
    this.#footer.replaceChildren(this.#result, ...bounds.map((bound) => createElement('span', 'tag', bound)));
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {View} view
   */
  #draw(context, view) {
    this.renderer?.draw(context, view, this.#count);
    highlightLayers(context, view, this.#layers.all, this.renderer?.getReachedStages(this.#count).at(-1)?.route.diagnosis?.layers ?? []);
    drawPin(context, view, this.#input.start.point, 'S');
    drawPin(context, view, this.#input.goal.point, 'G');
    return false;
  }
}

export class AlgorithmComparison {
  #geometry;
  #algorithmPanes;
  #signal;
  #slider = getElement('comparison-time', HTMLInputElement);
  #heuristic = getElement('heuristic', HTMLSelectElement);
  #searchController = new AbortController();
  #animation = 0;

  /**
   * @param {ComparisonInput} input
   * @param {AbortSignal} signal Ends the comparison.
   */
  constructor(input, signal) {
    const {geometry} = input;
    this.#geometry = geometry;
    this.#signal = signal;
    this.camera = new Camera(geometry);
    this.#algorithmPanes = ['DIJKSTRA', 'A_STAR', geometry.isGrid ? 'JPS' : 'BIDIRECTIONAL_A_STAR', 'ARA_STAR']
      .map((name) => new AlgorithmPane(input, `ALGORITHM_${name}`, this.camera, signal));
    this.pane = this.#algorithmPanes[0].pane;
    getElement('comparison').className = geometry.height > 1.1 * geometry.width ? 'columns' : '';
    getElement('comparison').replaceChildren(...this.#algorithmPanes.map((algorithmPane) => algorithmPane.element));

    for (const algorithmPane of this.#algorithmPanes) algorithmPane.algorithmSelect.onchange = () => this.#runSearches();
    this.#heuristic.addEventListener('change', () => this.#runSearches(), {signal});
    getElement('comparison-again').addEventListener('click', () => this.#startPlayback(), {signal});
    this.#slider.addEventListener('input', () => {
      cancelAnimationFrame(this.#animation);
      this.#seek(this.#slider.valueAsNumber);
    }, {signal});
    signal.addEventListener('abort', () => cancelAnimationFrame(this.#animation));
    this.#runSearches();
  }

  async #runSearches() {
    this.#searchController.abort();
    this.#searchController = new AbortController();
    const signal = AbortSignal.any([this.#signal, this.#searchController.signal]);
    cancelAnimationFrame(this.#animation);
    for (const algorithmPane of this.#algorithmPanes) algorithmPane.reset('Waiting for the server');
    const distance = this.#geometry.isGrid ? 'HEURISTIC_OCTILE' : 'HEURISTIC_EUCLIDEAN';
    // Sequential, so that the search times are comparable.
    for (const algorithmPane of this.#algorithmPanes) {
      await algorithmPane.search(this.#heuristic.value === 'distance' ? distance : undefined, signal);
      if (signal.aborted) return;
    }
    this.#startPlayback();
  }

  #startPlayback() {
    cancelAnimationFrame(this.#animation);
    const start = performance.now();
    const prefersReducedMotion = matchMedia('(prefers-reduced-motion: reduce)').matches;
    const step = () => {
      const time = prefersReducedMotion ? 1 : Math.min((performance.now() - start) / PLAYBACK_MS, 1);
      this.#seek(time);
      if (time < 1) this.#animation = requestAnimationFrame(step);
    };
    step();
  }

  /**
   * Shows every search at the same expansion count. The count grows
   * superlinearly in `time`, since one search may take a thousand times as many as another.
   * @param {number} time From 0 to 1.
   */
  #seek(time) {
    this.#slider.valueAsNumber = time;
    const maxExpansions = Math.max(1, ...this.#algorithmPanes.map(({renderer}) => renderer?.total ?? 0));
    const power = Math.max(1, Math.log10(maxExpansions) - 1.5);
    for (const algorithmPane of this.#algorithmPanes) algorithmPane.showProgress(Math.round(maxExpansions * time ** power));
  }
}
