import {createElement} from './dom.js';

/** @import {Layers} from './layers.js' */
/** @import {Diagnosis} from './messages.js' */

/** @typedef {{layers: Layers, showLayer: (name: string) => void}} LayerLinks */

/** Why there is no route, with a button for each of the map's layers that it names. */
export class DiagnosisView {
  element = createElement('div', 'diagnosis');
  #links;
  #shownJson = '';

  /** @param {LayerLinks} links */
  constructor(links) {
    this.#links = links;
  }

  /** @param {Diagnosis} [diagnosis] */
  setDiagnosis({message, layers = [], viaIndex} = {}) {
    const isShared = layers.map((name) => !!this.#links.layers.findLayer(name));
    // Replacing a button between press and release would lose the click.
    const json = JSON.stringify([message, layers, viaIndex, isShared]);
    if (json === this.#shownJson) return;
    this.#shownJson = json;
    this.element.replaceChildren();
    if (message) this.element.append(createElement('p', '', message));
    if (viaIndex !== undefined) this.element.append(createElement('span', 'tag', `Via point at index ${viaIndex}`));
    layers.forEach((name, index) => {
      const label = createElement(isShared[index] ? 'button' : 'span', 'tag name', name || '(no name)');
      label.title = isShared[index] ? 'Show this layer' : 'Not among the map’s listed layers';
      if (isShared[index]) label.onclick = () => this.#links.showLayer(name);
      this.element.append(label);
    });
  }
}
