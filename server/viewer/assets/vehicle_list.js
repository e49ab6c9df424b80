import {createElement, getElement, setText} from './dom.js';
import {formatCount} from './formatting.js';

/** @import {Fleet, Vehicle} from './fleet.js' */

const ROW_HEIGHT = 28;

/** The vehicles by name. Only the visible rows are in the DOM. */
export class VehicleList {
  /** @type {Vehicle | undefined} */
  #selected;
  #fleet;
  #selectVehicle;
  #container = getElement('vehicles');
  #filter = getElement('filter', HTMLInputElement);
  #spacer = createElement('div');
  /** @type {Map<Vehicle, HTMLButtonElement>} */
  #rows = new Map();
  /** @type {Vehicle[]} */
  #matches = [];

  /**
   * @param {Fleet} fleet
   * @param {(vehicle: Vehicle) => void} selectVehicle
   * @param {AbortSignal} signal Empties the list.
   */
  constructor(fleet, selectVehicle, signal) {
    this.#fleet = fleet;
    this.#selectVehicle = selectVehicle;
    this.#container.replaceChildren(this.#spacer);
    this.#container.addEventListener('scroll', () => this.#showRows(), {signal});
    this.#filter.addEventListener('input', () => this.update(), {signal});
    signal.addEventListener('abort', () => {
      this.#container.replaceChildren();
      for (const id of ['vehicle-count', 'stuck-count', 'no-vehicles']) setText(getElement(id), '');
    });
  }

  update() {
    const {vehicles} = this.#fleet;
    const now = performance.now();
    const query = this.#filter.value.trim().toLowerCase();
    this.#matches = query
      ? vehicles.filter((vehicle) => [vehicle.name, vehicle.formatState(now), vehicle.diagnosis?.message ?? '', ...(vehicle.diagnosis?.layers ?? [])]
        .some((text) => text.toLowerCase().includes(query)))
      : vehicles;
    const stuck = vehicles.filter((vehicle) => vehicle.getState(now) === 'stuck').length;
    setText(getElement('vehicle-count'), formatCount(vehicles.length));
    setText(getElement('stuck-count'), stuck > 0 ? `${formatCount(stuck)} with no route` : '');
    getElement('no-vehicles').hidden = this.#matches.length > 0;
    setText(getElement('no-vehicles'), vehicles.length > 0 ? 'None matches.' : 'None is on this map.');
    this.#spacer.style.height = `${this.#matches.length * ROW_HEIGHT}px`;
    this.#showRows();
  }

  /** @param {Vehicle | undefined} vehicle */
  setSelection(vehicle) {
    this.#selected = vehicle;
    const top = vehicle ? this.#matches.indexOf(vehicle) * ROW_HEIGHT : -1;
    const {scrollTop, clientHeight} = this.#container;
    if (top >= 0 && (top < scrollTop || top + ROW_HEIGHT > scrollTop + clientHeight)) {
      this.#container.scrollTop = top - clientHeight / 2;
    }
    this.#showRows();
  }

  #showRows() {
    const now = performance.now();
    const first = Math.max(Math.floor(this.#container.scrollTop / ROW_HEIGHT) - 2, 0);
    const visibleVehicles = this.#matches.slice(first, first + Math.ceil(innerHeight / ROW_HEIGHT));
    for (const [vehicle, row] of this.#rows) {
      if (visibleVehicles.includes(vehicle)) continue;
      row.remove();
      this.#rows.delete(vehicle);
    }
    /** @type {Element} */
    let previous = this.#spacer;
    visibleVehicles.forEach((vehicle, index) => {
      const row = this.#rows.get(vehicle) ?? this.#addRow(vehicle);
      if (previous.nextElementSibling !== row) previous.after(row);
      previous = row;
      row.style.top = `${(first + index) * ROW_HEIGHT}px`;
      row.className = `key ${vehicle.getState(now)}`;
      row.title = [vehicle.name, vehicle.diagnosis?.message].filter(Boolean).join('\n');
      row.ariaPressed = String(vehicle === this.#selected);
      setText(/** @type {HTMLElement} */ (row.lastElementChild), vehicle.formatState(now));
    });
  }

  /** @param {Vehicle} vehicle */
  #addRow(vehicle) {
    const row = createElement('button', '', createElement('span', 'name', vehicle.name), createElement('span', 'quiet'));
    row.onclick = () => this.#selectVehicle(vehicle);
    this.#rows.set(vehicle, row);
    return row;
  }
}
