import {AlgorithmComparison} from './algorithm_comparison.js';
import {BufferedCanvas} from './buffered_canvas.js';
import {Camera} from './camera.js';
import {ClosureTool} from './closure_tool.js';
import {getElement, setText} from './dom.js';
import {drawPin} from './drawing.js';
import {Fleet} from './fleet.js';
import {drawFleet, isLargeFleet, paintLargeFleetRoutes} from './fleet_renderer.js';
import {formatNumber} from './formatting.js';
import {computeBounds, getPolylines, interpolate, isInView} from './geometry.js';
import {LayerEditor} from './layer_editor.js';
import {LayerList} from './layer_list.js';
import {highlightLayers, Layers, paintLayers} from './layers.js';
import {addWarning, hideToast} from './notices.js';
import {Pane, ZOOM_STEP} from './pane.js';
import {poll} from './polling.js';
import {VehicleCard} from './vehicle_card.js';
import {VehicleList} from './vehicle_list.js';

/** @import {Stop} from './algorithm_comparison.js' */
/** @import {Vehicle} from './fleet.js' */
/** @import {Point, MapGeometry, View} from './geometry.js' */
/** @import {Frame, Hello} from './messages.js' */
/** @import {Tool} from './pane.js' */

const LAYERS_PERIOD_MS = 50;
// The maximum distance from a click to its target.
const VEHICLE_HIT_RADIUS_PX = 14;
const LAYER_HIT_RADIUS_PX = 6;
const NODE_HIT_RADIUS_PX = 40;
const MODES = /** @type {const} */ (['inspect', 'close', 'compare']);

/** The rendering and interaction state for one layout of a map. */
export class Scene {
  #map;
  #geometry;
  #hello;
  #signal;
  #camera;
  #layers;
  #pane;
  #vehicleList;
  #layerList;
  #closureTool;
  #revision = '';
  /** @type {typeof MODES[number]} */
  #mode = 'inspect';
  /** @type {{vehicle: Vehicle, card: VehicleCard, controller: AbortController} | undefined} */
  #selected;
  /** @type {string | undefined} The name of the vehicle to select in the next frame. */
  #pendingSelection;
  /** @type {Stop | undefined} The start of a comparison, once it has been clicked. */
  #start;
  /** @type {{comparison: AlgorithmComparison, controller: AbortController} | undefined} */
  #activeComparison;

  /**
   * @param {{map: string, watch: string}} layout
   * @param {MapGeometry} geometry
   * @param {Hello} hello
   * @param {AbortSignal} signal Clears the page.
   */
  constructor(layout, geometry, hello, signal) {
    const {map} = layout;
    this.#map = map;
    this.#geometry = geometry;
    this.#hello = hello;
    this.#signal = signal;
    this.#camera = new Camera(geometry);
    this.#layers = new Layers(map, geometry);
    const fleet = (this.fleet = new Fleet(geometry));
    const background = new BufferedCanvas((context, view) => geometry.paint(context, view));
    const marks = new BufferedCanvas((context, view) => paintLayers(context, view, this.#layers.all), () => this.#layers.version);
    const routes = new BufferedCanvas(
      (context, view) => paintLargeFleetRoutes(context, view, fleet), () => (isLargeFleet(fleet) ? fleet.frame : 0));
    this.#pane = new Pane(this.#camera, [background, routes, marks], (context, view, now) => this.#draw(context, view, now), signal);
    getElement('map').append(this.#pane.element);
    const editor = new LayerEditor(layout, geometry, this.#layers);
    this.#closureTool = new ClosureTool(editor, geometry, this.#pane);
    this.#vehicleList = new VehicleList(fleet, (vehicle) => this.#showVehicle(vehicle), signal);
    this.#layerList = new LayerList(this.#layers, fleet, {
      selectLayer: (name) => this.#showLayer(name),
      remove: (name) => editor.removeLayer(name),
    }, signal);
    this.#addListeners();
    this.#setMode('inspect');
    this.applyHello(hello);

    poll(LAYERS_PERIOD_MS, signal, () => this.#layers.refreshIfStale(this.#revision, signal));
  }

  /**
   * Copies the camera and the selected vehicle from `previous`.
   * @param {Scene} previous
   */
  restoreFrom(previous) {
    this.#camera.restoreFrom(previous.#camera);
    this.#pendingSelection = previous.#selected?.vehicle.name;
  }

  /** @param {Hello} hello */
  applyHello(hello) {
    this.#layerList.mayChange = !!hello.mayChange;
    const button = getElement('tool-close', HTMLButtonElement);
    button.disabled = !hello.mayChange;
    button.title = hello.mayChange ? '' : 'Needs a token with the right “drive”';
    if (!hello.mayChange && this.#mode === 'close') this.#setMode('inspect');
  }

  /** @param {Frame} frame */
  applyFrame(frame) {
    this.#revision = frame.mapRevision;
    this.fleet.applyFrame(frame, performance.now());
    this.#vehicleList.update();
    this.#layerList.update();
    const selectedVehicleName = this.#selected?.vehicle.name ?? this.#pendingSelection;
    if (selectedVehicleName !== undefined) this.#selectVehicle(this.fleet.vehicles.find(({name}) => name === selectedVehicleName));
    this.#pendingSelection = undefined;
    this.#pane.redraw();
    this.#showScale();
  }

  #addListeners() {
    const signal = this.#signal;
    const onClick = (/** @type {string} */ id, /** @type {() => void} */ handler) =>
      getElement(id).addEventListener('click', handler, {signal});
    const camera = () => this.#activeComparison?.comparison.camera ?? this.#camera;
    for (const mode of MODES) onClick(`tool-${mode}`, () => this.#setMode(mode));
    onClick('comparison-repick', () => this.#setMode('compare'));
    onClick('card-close', () => this.#selectVehicle(undefined));
    onClick('zoom-in', () => camera().zoom(this.#view, ZOOM_STEP));
    onClick('zoom-out', () => camera().zoom(this.#view, 1 / ZOOM_STEP));
    onClick('zoom-fit', () => camera().fitToMap());
    addEventListener('keydown', ({key}) => {
      if (key !== 'Escape') return;
      if (this.#mode === 'inspect') this.#selectVehicle(undefined);
      this.#setMode('inspect');
    }, {signal});

    setText(getElement('tool-close'), this.#geometry.isGrid ? 'Close area' : 'Close lane');
    getElement('toolbar').hidden = getElement('foot').hidden = false;
    signal.addEventListener('abort', () => {
      for (const id of ['toolbar', 'foot', 'comparison']) getElement(id).hidden = true;
      hideToast('done');
      if (this.#mode === 'close' && this.#pane.isPressed) {
        addWarning(`Nothing was closed on “${this.#map}”: the map was reloaded or deleted while you were drawing.`);
      }
    });
  }

  get #view() {
    return (this.#activeComparison?.comparison.pane ?? this.#pane).view;
  }

  /** @param {typeof MODES[number]} mode */
  #setMode(mode) {
    this.#mode = mode;
    this.#start = undefined;
    this.#activeComparison?.controller.abort();
    this.#activeComparison = undefined;
    const pane = this.#pane;
    pane.cancelGesture();
    this.#closureTool.hover();
    /** @type {Tool} */
    const tool = {
      inspect: {click: (/** @type {Point} */ point) => this.#inspect(point)},
      close: this.#closureTool,
      compare: {click: (/** @type {Point} */ point) => this.#addStop(point)},
    }[mode];
    pane.tool = {
      click: tool.click?.bind(tool),
      drag: tool.drag?.bind(tool),
      endDrag: tool.endDrag?.bind(tool),
      hover: (point) => {
        tool.hover?.(point);
        setText(getElement('pointer'), point ? this.#geometry.describePoint(point) : '');
        pane.element.classList.toggle('pointing', mode === 'inspect' && !!point && !!this.#findVehicleAt(point));
      },
    };
    pane.element.classList.toggle('aiming', mode !== 'inspect');
    this.#showMode();
  }

  #showMode() {
    const mode = this.#mode;
    for (const candidate of MODES) getElement(`tool-${candidate}`).ariaPressed = String(candidate === mode);
    getElement('close-options').hidden = mode !== 'close';
    getElement('comparison').hidden = getElement('comparison-options').hidden = !this.#activeComparison;
    getElement('map').hidden = !!this.#activeComparison;
    setText(getElement('hint'), this.#activeComparison ? 'Searched: blue early, turquoise late. Amber: earlier routes.' : {
      inspect: 'Click a vehicle or a closure. Drag to pan, scroll to zoom.',
      close: this.#closureTool.hint,
      compare: this.#start ? 'Now click the goal.' : 'Click a start and a goal, to watch algorithms search side by side.',
    }[mode]);
    this.#pane.redraw();
  }

  /** @param {Point} point */
  #findVehicleAt(point) {
    return this.fleet.findNearest(point, VEHICLE_HIT_RADIUS_PX / this.#view.scale, performance.now());
  }

  /** @param {Point} point */
  #inspect(point) {
    const vehicle = this.#findVehicleAt(point);
    this.#selectVehicle(vehicle);
    this.#layerList.selectLayer(vehicle ? undefined : this.#layers.findLayerAt(point, LAYER_HIT_RADIUS_PX / this.#view.scale)?.name);
    this.#pane.redraw();
  }

  /** @param {Point} point */
  #addStop(point) {
    const stop = this.#geometry.findNearestStop(point, NODE_HIT_RADIUS_PX / this.#view.scale);
    if (stop && this.#start) {
      this.#selectVehicle(undefined);
      const controller = new AbortController();
      const input = {
        map: this.#map,
        geometry: this.#geometry,
        start: this.#start,
        goal: stop,
        algorithms: this.#hello.algorithms,
        layers: this.#layers,
        showLayer: (/** @type {string} */ name) => {
          this.#setMode('inspect');
          this.#showLayer(name);
        },
      };
      this.#activeComparison = {comparison: new AlgorithmComparison(input, AbortSignal.any([this.#signal, controller.signal])), controller};
    }
    this.#start ??= stop;
    this.#showMode();
  }

  /** @param {Vehicle | undefined} vehicle */
  #selectVehicle(vehicle) {
    if (vehicle === this.#selected?.vehicle) return;
    this.#selected?.controller.abort();
    this.#selected = undefined;
    if (vehicle) {
      const controller = new AbortController();
      const subject = {map: this.#map, name: vehicle.name, geometry: this.#geometry, algorithms: this.#hello.algorithms};
      const links = {layers: this.#layers, showLayer: (/** @type {string} */ name) => this.#showLayer(name)};
      const card = new VehicleCard(subject, links, () => this.#pane.redraw(), AbortSignal.any([this.#signal, controller.signal]));
      this.#selected = {vehicle, card, controller};
    }
    this.#vehicleList.setSelection(vehicle);
    this.#pane.redraw();
  }

  /** @param {Point | undefined} point */
  #bringIntoView(point) {
    if (point && !isInView([point], this.#view)) this.#camera.centreOn(this.#view, point);
  }

  /** @param {Vehicle} vehicle */
  #showVehicle(vehicle) {
    this.#bringIntoView(vehicle.target);
    this.#selectVehicle(vehicle);
  }

  /** @param {string} name */
  #showLayer(name) {
    const [points = []] = getPolylines(this.#layers.findLayer(name)?.marks[0]?.shape ?? {});
    const {low, high} = computeBounds(points);
    this.#bringIntoView(points.length > 0 ? interpolate(low, high, 0.5) : undefined);
    this.#layerList.selectLayer(name);
    this.#pane.redraw();
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {View} view
   * @param {number} now
   */
  #draw(context, view, now) {
    const {selectedName} = this.#layerList;
    const names = selectedName === undefined ? this.#selected?.vehicle.diagnosis?.layers ?? [] : [selectedName];
    highlightLayers(context, view, this.#layers.all, names);
    const isAnimating = drawFleet(context, view, this.fleet, this.#selected?.vehicle, now);
    this.#selected?.card.draw(context, view);
    this.#closureTool.draw(context, view);
    if (this.#start) drawPin(context, view, this.#start.point, 'S');
    this.#showScale();
    return isAnimating;
  }

  #showScale() {
    const bar = getElement('scale');
    const pixelsPerMetre = this.#view.scale / this.#geometry.metresPerUnit;
    bar.hidden = !this.#geometry.metresPerUnit;
    const longest = 110 / pixelsPerMetre;
    const decade = 10 ** Math.floor(Math.log10(longest));
    const metres = decade * ([5, 2].find((step) => step * decade <= longest) ?? 1);
    bar.style.width = `${Math.round(metres * pixelsPerMetre)}px`;
    setText(bar, `${formatNumber(metres)} m`);
  }
}
