// Chooses a map, and keeps a scene of it up to date.

import {callApi, Code, hasCode, tokenStorage} from './api.js';
import {getElement, setText} from './dom.js';
import {formatCount} from './formatting.js';
import {GraphGeometry} from './graph_geometry.js';
import {GridGeometry} from './grid_geometry.js';
import {poll, promptForToken, recordHeartbeat} from './polling.js';
import {Scene} from './scene.js';
import {restoreUnconfirmedUpdates} from './unconfirmed_update.js';

/** @import {Hello, Responses} from './messages.js' */

const MAPS_PERIOD_MS = 2000;
const FLEET_PERIOD_MS = 200;
const HEARTBEAT_PERIOD_MS = 500;

const menu = getElement('maps', HTMLSelectElement);
/** @type {Hello} */
let hello = {algorithms: []};
/** @type {string[]} */
let names = [];
/** @type {{name: string, controller: AbortController, scene?: Scene, watchId?: string} | undefined} */
let watched;

/** @param {string} name */
function watchMap(name) {
  /** @type {NonNullable<typeof watched>} */
  const state = (watched = {name, controller: new AbortController()});
  const {signal} = state.controller;
  let sceneController = new AbortController();

  /** @returns {Promise<void>} */
  const step = async (mayLoad = true) => {
    const frame = await callApi('Fleet', {map: name, watch: state.watchId, frame: state.scene?.fleet.frame}, signal);
    recordHeartbeat();
    if (frame.watch === state.watchId) return state.scene?.applyFrame(frame);
    // Nothing may be closed on a layout that is out of date.
    sceneController.abort();
    state.watchId = undefined;
    setText(getElement('map-facts'), 'Loading');
    if (!mayLoad) return;
    const {map, grid, graph = {}} = await callApi('GetMap', {name, withLayout: true}, signal);
    const geometry = grid ? new GridGeometry(grid) : new GraphGeometry(graph);
    const previousScene = state.scene;
    sceneController = new AbortController();
    state.scene = new Scene({map: name, watch: frame.watch}, geometry, hello, AbortSignal.any([signal, sceneController.signal]));
    if (previousScene) state.scene.restoreFrom(previousScene);
    state.watchId = frame.watch;
    setText(getElement('map-facts'), [map.format, geometry.description].filter(Boolean).join(' · '));
    // Only a frame fetched after the layout is known to match it.
    return step(false);
  };
  poll(FLEET_PERIOD_MS, signal, () => step().catch((error) => {
    if (!hasCode(error, Code.NOT_FOUND)) throw error;
    return listMaps();
  }));
}

/** @type {(map: string) => string} */
const formatHash = (map) => `#${new URLSearchParams({map})}`;

/** All of the fragment counts as the name, so that a mistyped URL selects no other map. */
function getRequestedMap() {
  const fragment = location.hash.slice(1).replace(/^map=/, '').replaceAll('&', '%26');
  return new URLSearchParams(fragment ? `map=${fragment}` : location.search).get('map') || undefined;
}

/** Shows the map that the URL names, and never another. A URL without a name is set to the first map. */
function chooseMap() {
  let requested = getRequestedMap();
  if (requested === undefined && names.length > 0) {
    requested = watched?.name ?? names[0];
    history.replaceState(null, '', formatHash(requested));
  }
  const name = names.find((candidate) => candidate === requested);
  menu.value = name ?? '';
  getElement('empty').hidden = requested !== undefined;
  getElement('missing').hidden = name === requested;
  setText(getElement('missing-name'), requested ?? '');
  if (name === watched?.name) return;
  watched?.controller.abort();
  watched = undefined;
  document.title = name ? `${name} · Replan` : 'Replan';
  setText(getElement('map-facts'), '');
  if (name) watchMap(name);
}

async function listMaps() {
  const listed = [];
  /** @type {Responses['ListMaps'] | undefined} */
  let page;
  do {
    page = await callApi('ListMaps', {pageToken: page?.nextPageToken});
    listed.push(...(page.maps ?? []));
  } while (page.nextPageToken);
  const listedNames = listed.map(({name}) => name);
  if (JSON.stringify(listedNames) !== JSON.stringify(names)) {
    names = listedNames;
    menu.replaceChildren(...names.map((name) => new Option(name, name)));
    menu.hidden = names.length === 0;
  }
  chooseMap();
  const sessions = Number(listed.find(({name}) => name === watched?.name)?.sessionCount ?? 0);
  setText(getElement('replica-note'), hello.isReplica && sessions > 0
    ? `As this replica last served them. The map has ${formatCount(sessions, 'session')} in all.`
    : '');
}

async function refreshHello() {
  hello = await callApi('Hello', {});
  watched?.scene?.applyHello(hello);
  getElement('rights').hidden = !!hello.mayChange;
  getElement('change-token').hidden = !tokenStorage.get();
}

menu.onchange = () => {
  location.hash = formatHash(menu.value);
};
addEventListener('hashchange', chooseMap);
getElement('change-token').onclick = () => promptForToken();
poll(MAPS_PERIOD_MS, new AbortController().signal, async () => {
  await refreshHello();
  await listMaps();
});
// While a scene is shown, only its frames count as heartbeats.
poll(HEARTBEAT_PERIOD_MS, new AbortController().signal, async () => {
  if (watched?.watchId) return;
  await callApi('Hello', {});
  recordHeartbeat();
});
recordHeartbeat();
restoreUnconfirmedUpdates();
