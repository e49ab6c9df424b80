// The canvases and the lists show what is in force, and why a vehicle has no route.

import assert from 'node:assert/strict';
import {test} from 'node:test';

import {
  ANIMATED_CANVAS, applyChanges, browser, DEPOT_SIZE, getTexts, MARKS_CANVAS, openMap, startDepotServer, startYardServer,
  uploadYard, YARD_SIZE,
} from './browser.js';
import {waitUntil} from './harness.js';

const MARKUP = '<img src=x onerror=alert(1)>';

const makeArea = (x0, y0, x1, y1) => ({corners: [{x: x0, y: y0}, {x: x1, y: y0}, {x: x1, y: y1}, {x: x0, y: y1}]});
const getSummary = (page, layer) => page.textContent(`#layers .name:text-is("${layer}") + .quiet`);

/** Waits until the canvas has `colour` at each of `present`, and checks that it has not at any of `absent`. */
async function expectColour(map, canvas, colour, present, absent = []) {
  for (const point of present) await waitUntil(() => map.hasColourAt(canvas, colour, ...point));
  for (const point of absent) assert.ok(!(await map.hasColourAt(canvas, colour, ...point)), `${colour} at ${point}`);
}

await test('on a grid, later changes replace parts of earlier ones, and only `open` hides a wall', async (t) => {
  const server = await startDepotServer(t);
  await applyChanges(server, 'depot',
    {layer: 'works', cells: {x: 30, y: 1, width: 30, height: 9}, blocked: true},
    {layer: 'works', cells: {x: 34, y: 3, width: 5, height: 5}, clear: true},
    {layer: 'works', area: makeArea(44.5, 3.5, 48.5, 7.5), factor: 3},
    {layer: 'undone', cells: {x: 64, y: 3, width: 4, height: 2}, blocked: true},
    {layer: 'undone', cells: {x: 64, y: 3, width: 2, height: 2}, factor: 2},
    {layer: 'undone', cells: {x: 66, y: 3, width: 2, height: 2}, factor: 2},
    {layer: 'slow', cells: {x: 8, y: 5, width: 3, height: 3}, cost: 5},
    {layer: 'door', cells: {x: 14, y: 5, width: 3, height: 3}, cost: 1, open: true});
  const {page, map} = await openMap(t, server, DEPOT_SIZE);
  await expectColour(map, MARKS_CANVAS, 'closed', [[32, 5.5], [41.5, 5.5], [36.5, 9]], [[36.5, 5.5], [46.5, 5.5], [66, 4]]);
  await expectColour(map, MARKS_CANVAS, 'expensive', [[46.5, 5.5]]);
  await expectColour(map, MARKS_CANVAS, 'opened', [[14, 6.5]]);
  const getAlpha = async (x, y) => {
    const box = await page.locator('#map .pane').boundingBox();
    const [left, top] = map.toPagePoint(x, y);
    return page.locator('#map canvas').nth(MARKS_CANVAS).evaluate(
      (canvas, at) => canvas.getContext('2d').getImageData(...at, 1, 1).data[3], [left - box.x, top - box.y]);
  };
  assert.equal(await getAlpha(15.5, 6.5), 255);
  assert.ok((await getAlpha(9.5, 6.5)) < 128);
  assert.equal(await getSummary(page, 'door'), 'opened · cost 1');
  assert.doesNotMatch(await getSummary(page, 'undone'), /closed/);
  await map.click(36.5, 5.5);
  assert.deepEqual(await getTexts(page, '#layers .chosen .name'), []);
  await map.click(32, 5.5);
  assert.deepEqual(await getTexts(page, '#layers .chosen .name'), ['works']);
});

await test('on a graph, areas, stations and dormant changes are drawn where they are in force', async (t) => {
  const server = await startYardServer(t);
  await applyChanges(server, 'yard',
    {layer: 'spill', area: makeArea(4, 9.5, 14, 10.5), blocked: true},
    {layer: 'spill', area: makeArea(8, 9, 10, 11), clear: true},
    {layer: 'node', node: 'B', blocked: true},
    {layer: 'node', edge: 'cb', clear: true},
    {layer: 'gate', edge: 'ac', cost: 9, open: true},
    {layer: 'power', station: 'charger', factor: 1, open: true},
    {layer: 'works', edge: 'ad', blocked: true});
  const {page, map} = await openMap(t, server, YARD_SIZE);
  await expectColour(map, MARKS_CANVAS, 'closed', [[6, 1], [14, 1], [11, 11.1], [1, 6]], [[3, 1], [10, 1], [18, 1], [21, 6]]);
  await expectColour(map, MARKS_CANVAS, 'opened', [[11, 6], [21.2, 0.8]]);

  await uploadYard(t, server, {command: 'replace', omittedPath: 'ad'});
  await page.waitForSelector('#layers .quiet:text-is("dormant")');
  assert.equal(await getSummary(page, 'works'), 'dormant');
  assert.equal(await page.textContent('#layers li.inactive .about + button'), 'Remove');
  await expectColour(map, MARKS_CANVAS, 'closed', [[6, 1]], [[1, 6]]);
});

await test('a route starts and ends in mid-lane, and points are drawn where they are', async (t) => {
  const server = await startYardServer(t);
  const stream = await server.drive('yard', {session: 'v', position: {point: {x: 8, y: -0.6}}, goals: [{onEdge: {edge: 'ab', fraction: 0.75}}]});
  const {page, map} = await openMap(t, server, YARD_SIZE);
  await page.click('#vehicles button');
  await page.waitForSelector('#card dd:text-is("7")');
  // The pin is a ring with a radius of 0.25 m at this scale.
  await expectColour(map, ANIMATED_CANVAS, 'picked', [[9, 11.6], [12, 11], [16, 10.75]], [[5, 11], [18, 11], [21, 10.75]]);

  await stream.send({session: 'v', goals: [{point: {x: 12, y: 1.5}}]});
  await expectColour(map, ANIMATED_CANVAS, 'picked', [[13, 9.25]]);
  await stream.send({session: 'v', position: {point: {x: 12, y: 0}}});
  await page.waitForSelector('#vehicles .quiet:text-is("arrived")');
});

await test('a lifted commitment is shown until the vehicle gets another', async (t) => {
  const server = await startYardServer(t);
  const stream = await server.drive('yard',
    {session: 'v', position: {node: 'A'}, goals: [{node: 'B'}], commitment: {edges: ['ab']}}, {session: 'v', position: {node: 'D'}});
  const {page} = await openMap(t, server, YARD_SIZE);
  await page.click('#vehicles button:has-text("commitment lifted")');
  await page.waitForSelector('#card :text("commitment was lifted")');
  await stream.send({session: 'v', commitment: {edges: ['dc']}});
  await page.waitForSelector('#vehicles .quiet:text-is("driving")');
});

await test('an open card refreshes a diagnosis that a second closure has made stale', async (t) => {
  const server = await startYardServer(t);
  await applyChanges(server, 'yard', {layer: 'spill', edge: 'ad', blocked: true});
  await server.drive('yard', {session: 'stopped', position: {node: 'A'}, goals: [{node: 'D'}]});
  const {page} = await openMap(t, server, YARD_SIZE);
  await page.click('#vehicles button');
  await page.waitForSelector('#card .diagnosis button');
  await applyChanges(server, 'yard', {layer: 'works', edge: 'ad', blocked: true});
  await page.waitForSelector('#card .diagnosis button:text-is("works")');
  assert.deepEqual(await getTexts(page, '#card .diagnosis button'), ['spill', 'works']);
});

await test('a diagnosis is shown as text, for vehicles and comparisons, and leads to its layers', async (t) => {
  const server = await startYardServer(t);
  await applyChanges(server, 'yard', {layer: MARKUP, edge: 'ad', blocked: true}, {layer: 'works', edge: 'cb', factor: 2});
  const stream = await server.drive('yard',
    {session: 'free', position: {node: 'A'}, goals: [{node: 'B'}]},
    {session: 'stopped', position: {node: 'A'}, goals: [{node: 'B'}], via: [{node: 'D'}]});
  const {message} = stream.events[1].route.diagnosis;
  const {page, map} = await openMap(t, server, YARD_SIZE);
  await page.waitForSelector('#layers .impact:text-is("Stops 1 vehicle")');
  await page.fill('#filter', 'onerror');
  assert.deepEqual(await getTexts(page, '#vehicles .name'), ['stopped']);
  await page.click('#vehicles button');
  await page.click('#card .diagnosis button');
  assert.deepEqual(await getTexts(page, '#card .diagnosis > *'), [message, 'Via point at index 0', MARKUP]);
  assert.deepEqual(await getTexts(page, '#layers .chosen .name'), [MARKUP]);

  // The cause changes while the outcome stays the same.
  await applyChanges(server, 'yard', {layer: 'works', edge: 'ad', blocked: true}, {layer: MARKUP, clear: true});
  await stream.send({session: 'stopped', position: {node: 'A'}});
  await page.waitForSelector('#layers .about:has-text("works") .impact:text-is("Stops 1 vehicle")');

  await page.click('#tool-compare');
  await map.click(1, 11);
  await map.click(1, 1);
  await page.waitForSelector('#comparison .diagnosis button >> nth=3');
  assert.deepEqual(await getTexts(page, '#comparison .diagnosis button'), Array(4).fill('works'));
  await page.click('#comparison .diagnosis button');
  assert.deepEqual(await getTexts(page, '#layers .chosen .name'), ['works']);
  assert.equal(await page.locator('img').count(), 1);
});

await browser.close();
