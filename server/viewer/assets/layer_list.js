import {createElement, getElement, setText} from './dom.js';
import {formatCount, formatDuration, formatNumber} from './formatting.js';
import {KINDS, MAX_CHANGES} from './layers.js';

/** @import {Fleet} from './fleet.js' */
/** @import {Layers} from './layers.js' */
/** @import {Layer} from './marks.js' */

const MAX_ROWS = 200;
// A double click must not confirm itself.
const MIN_CONFIRM_DELAY_MS = 300;
const CONFIRM_TIMEOUT_MS = 4000;

/** @param {Layer} layer */
function summarizeLayer({changes, marks, expiresAt}) {
  const kind = KINDS.findLast((name) => marks.some((mark) => mark.kind === name)) ?? 'inactive';
  const stated = changes.filter(({clear}) => !clear);
  const dormantCount = stated.filter(({dormant}) => dormant).length;
  const parts = [];
  if (kind === 'closed') parts.push('closed');
  if (marks.some((mark) => mark.kind === 'opened')) parts.push('opened');
  if (marks.length === 0) parts.push(dormantCount > 0 ? 'dormant' : 'no effect');
  if (marks.length === 1 && kind !== 'closed') {
    const {factor, cost = 0} = marks[0].change;
    parts.push(factor === undefined ? `cost ${formatNumber(cost)}` : `cost × ${formatNumber(factor)}`);
  }
  if (changes.length > 1) parts.push(formatCount(changes.length, 'change'));
  if (marks.length > 0 && dormantCount > 0) parts.push(`${formatCount(dormantCount)} dormant`);
  if (expiresAt) parts.push(`${formatDuration((expiresAt - Date.now()) / 1000)} left`);
  return {kind, summary: parts.join(' · ')};
}

/** The layers by name, each with a button that removes it. */
export class LayerList {
  /** @type {string | undefined} The layer that is highlighted on the map. */
  selectedName;
  mayChange = false;
  #layers;
  #fleet;
  #actions;
  #container = getElement('layers');
  /** @type {Map<string, {row: HTMLElement, summary: HTMLElement, impact: HTMLElement, button: HTMLButtonElement, confirmRequestedAt: number}>} */
  #rows = new Map();

  /**
   * @param {Layers} layers
   * @param {Fleet} fleet
   * @param {{selectLayer: (name: string) => void, remove: (name: string) => void}} actions
   * @param {AbortSignal} signal Empties the list.
   */
  constructor(layers, fleet, actions, signal) {
    this.#fleet = fleet;
    this.#layers = layers;
    this.#actions = actions;
    signal.addEventListener('abort', () => {
      for (const id of ['layers', 'layer-count', 'layers-note']) getElement(id).replaceChildren();
    });
  }

  /** @param {string | undefined} name */
  selectLayer(name) {
    this.selectedName = name;
    this.update();
    if (name !== undefined) this.#rows.get(name)?.row.scrollIntoView({block: 'nearest'});
  }

  update() {
    const {all, isTruncated, version} = this.#layers;
    if (version === 0) return;
    const blockingLayers = Map.groupBy(this.#fleet.vehicles.flatMap(({diagnosis}) => diagnosis?.layers ?? []), (name) => name);
    const listed = all.filter(({name}, index) => index < MAX_ROWS || name === this.selectedName || blockingLayers.has(name));
    const names = new Set(listed.map(({name}) => name));
    for (const [name, {row}] of this.#rows) {
      if (names.has(name)) continue;
      row.remove();
      this.#rows.delete(name);
    }
    listed.forEach((layer, index) => {
      const {row, summary, impact, button, confirmRequestedAt} = this.#rows.get(layer.name) ?? this.#addRow(layer.name);
      if (this.#container.children[index] !== row) this.#container.insertBefore(row, this.#container.children[index] ?? null);
      const about = summarizeLayer(layer);
      const isConfirming = performance.now() - confirmRequestedAt < CONFIRM_TIMEOUT_MS;
      row.className = `key square ${about.kind}${layer.name === this.selectedName ? ' chosen' : ''}`;
      setText(summary, about.summary);
      const stoppedCount = blockingLayers.get(layer.name)?.length;
      setText(impact, stoppedCount ? `Stops ${formatCount(stoppedCount, 'vehicle')}` : '');
      setText(button, isConfirming ? 'Confirm' : about.kind === 'closed' ? 'Reopen' : 'Remove');
      button.className = isConfirming ? 'danger' : '';
      button.hidden = !this.mayChange;
    });
    setText(getElement('layer-count'), formatCount(all.length));
    let note = all.length === 0 ? 'Nothing is closed or changed.' : '';
    if (all.length > MAX_ROWS) note = `The first ${MAX_ROWS} are listed. Click another on the map.`;
    if (isTruncated) note = `Only the first ${formatCount(MAX_CHANGES)} changes are shown.`;
    setText(getElement('layers-note'), note);
  }

  /** @param {string} name */
  #addRow(name) {
    const summary = createElement('span', 'quiet');
    const impact = createElement('span', 'impact');
    const about = createElement('button', 'plain about', createElement('span', name ? 'name' : 'name quiet', name || '(no name)'), summary, impact);
    const button = createElement('button');
    const entry = {row: createElement('li', '', about, button), summary, impact, button, confirmRequestedAt: -Infinity};
    about.title = name;
    about.onclick = () => this.#actions.selectLayer(name);
    // Vehicles will drive through what is reopened, so it takes two clicks.
    button.onclick = () => {
      const elapsedMs = performance.now() - entry.confirmRequestedAt;
      if (elapsedMs < MIN_CONFIRM_DELAY_MS) return;
      entry.confirmRequestedAt = elapsedMs < CONFIRM_TIMEOUT_MS ? -Infinity : performance.now();
      if (elapsedMs < CONFIRM_TIMEOUT_MS) this.#actions.remove(name);
      this.#actions.selectLayer(name);
    };
    this.#rows.set(name, entry);
    return entry;
  }
}
