// The page's messages after closing and reopening match the server's state.

import assert from 'node:assert/strict';
import {test} from 'node:test';

import {
  applyChanges, browser, clickUndo, createMapDriver, DEPOT_SIZE, expectToast, getTexts, openMap, openPage,
  startDepotServer, startYardServer, takeToasts, uploadYard, YARD_SIZE,
} from './browser.js';
import {waitUntil, WAREHOUSE} from './harness.js';

const getRevision = async (server, map) => (await server.call('ListChanges', {map})).body.page.revision;

await test('a click with slight pointer movement closes the lane under the press', async (t) => {
  const server = await startYardServer(t);
  const {page, map} = await openMap(t, server, YARD_SIZE, 'close');
  // Each press is about 3 pixels above the lane.
  for (const offset of [[4, 0], [3, -3], [0, -4], [-6, -6]]) {
    await map.clickWithSlip(11, 10.92, offset);
    await expectToast(page, /^Closed the lane on “yard”/);
    assert.equal((await server.replan('plan', 'yard', '--from', 'A', '--to', 'B')).cost, 40);
    await clickUndo(page);
    await expectToast(page, /^Removed the layer “viewer-\w+” from “yard”\.$/);
    assert.deepEqual(await server.changes('yard'), []);
  }
});

await test('a gesture that touches no lane stores nothing and offers no Undo', async (t) => {
  const server = await startYardServer(t);
  const {page, map} = await openMap(t, server, YARD_SIZE, 'close');
  const revision = await getRevision(server, 'yard');
  for (const gesture of [() => map.drag([14, 8], [18, 10]), () => map.click(16, 9), () => map.clickWithSlip(16, 9, [4, 4])]) {
    await gesture();
    await expectToast(page, /^Nothing was closed: .* no lane/);
    assert.deepEqual(await getTexts(page, '#toast button'), ['Dismiss']);
  }
  assert.equal(await getRevision(server, 'yard'), revision);

  // A drag along one axis has no area, but it does cross the lane.
  await map.drag([0.3, 6], [3, 6]);
  await expectToast(page, /^Closed 1 edge on “yard”/);
  await map.click(11, 6);
  await expectToast(page, /^Nothing there was open/);
});

await test('on a grid the message counts the cells, and is not "Closed" for walls or off the map', async (t) => {
  const server = await startDepotServer(t);
  const {page, map} = await openMap(t, server, DEPOT_SIZE, 'close');
  await map.drag([10, -6], [20, -3]);
  await expectToast(page, /^Nothing was closed: that is off the map/);
  await map.clickWithSlip(30.8, 8.5, [4, 0]);
  await expectToast(page, /^Closed 1 cell on “depot”/);
  assert.deepEqual((await server.changes('depot')).map(({cells}) => cells), [{x: 30, y: 8, width: 1, height: 1}]);
  await map.drag([40.5, 7.5], [42.5, 9.5]);
  await expectToast(page, /^Closed 9 cells/);
  await map.click(15.5, 6.5);
  await expectToast(page, /^Nothing there was open/);
  await clickUndo(page);
  await expectToast(page, /Still closed there by the layout/);
});

await test('a double click or a repeated click makes one layer, which Undo removes', async (t) => {
  const server = await startDepotServer(t);
  const {page, map} = await openMap(t, server, DEPOT_SIZE, 'close');
  await map.click(30.9, 8.5);
  // The second click is in the next cell.
  await map.clickWithSlip(31.1, 8.5, [0, 0], 2);
  await expectToast(page, /^Closed 1 cell/);
  await map.click(30.5, 8.5);
  await expectToast(page, /^Closed 1 cell/);
  assert.equal((await server.changes('depot')).length, 1);
  await clickUndo(page);
  await expectToast(page, /^Removed the layer “viewer-\w+” from “depot”\.$/);
  assert.deepEqual(await server.changes('depot'), []);
});

await test('reopening says when another layer still closes it, or the layer was already gone', async (t) => {
  const server = await startDepotServer(t);
  await applyChanges(server, 'depot',
    {layer: 'spill', cells: {x: 30, y: 8, width: 3}, blocked: true},
    {layer: 'works', cells: {x: 28, y: 8, width: 6}, blocked: true},
    {layer: 'works', cells: {x: 30, y: 8}, clear: true});
  const {page, map} = await openMap(t, server, DEPOT_SIZE, 'close');
  await map.click(30.5, 8.5);
  await expectToast(page, /^Closed 1 cell/);
  await clickUndo(page);
  await expectToast(page, /^Removed the layer .* Still closed there by “spill”\.$/);

  await map.click(50.5, 8.5);
  await expectToast(page, /^Closed 1 cell/);
  const {layer} = (await server.changes('depot')).find(({cells}) => cells.x === 50);
  await applyChanges(server, 'depot', {layer, clear: true});
  await clickUndo(page);
  await expectToast(page, /^Nothing was removed: “depot” no longer has the layer/);
});

await test('a wrong or deleted map is reported, and no other is shown', async (t) => {
  const server = await startDepotServer(t);
  await uploadYard(t, server);
  const page = await openPage(t, `${server.url}#map=depto`);
  const expectMissing = async (name) => {
    await page.waitForSelector(`#missing-name:text-is("${name}")`);
    assert.deepEqual([await page.inputValue('#maps'), await page.locator('.pane').count(), await page.isVisible('#toolbar')], ['', 0, false]);
  };
  await expectMissing('depto');
  for (const [hash, name] of [['#mpa=yard', 'mpa=yard'], ['#map=depot&north', 'depot&north']]) {
    await page.evaluate((value) => (location.hash = value), hash);
    await expectMissing(name);
  }
  await page.selectOption('#maps', 'yard');
  await page.waitForSelector('#map-facts:has-text("4 nodes")');
  assert.ok(await page.isHidden('#missing'));

  await page.goto(server.url);
  await page.waitForSelector('#map-facts:has-text("76 × 17")');
  await server.replan('map', 'delete', 'depot');
  await expectMissing('depot');
  await page.reload();
  await expectMissing('depot');
});

await test('a closure does not reach a layout that it was not drawn on', async (t) => {
  const server = await startDepotServer(t);
  const {page} = await openMap(t, server, DEPOT_SIZE);
  const replaceLayout = () => server.replan('map', 'replace', 'depot', WAREHOUSE);
  const recreateMap = async () => {
    await server.replan('map', 'delete', 'depot');
    await server.replan('map', 'create', 'depot', WAREHOUSE);
  };
  const chooseClosingTool = async () => {
    await page.waitForSelector('#tool-inspect[aria-pressed="true"]');
    await page.click('#tool-close');
    return createMapDriver(page, ...DEPOT_SIZE);
  };
  const expectWarning = async (text) => {
    await page.waitForSelector(`#warnings :text("Nothing was closed"):has-text("${text}")`);
    await page.click('#warnings button');
  };
  for (const changeLayout of [replaceLayout, recreateMap]) {
    await page.route('**/UpdateCosts', (route) => changeLayout().then(() => route.continue()), {times: 1});
    await (await chooseClosingTool()).click(30.5, 8.5);
    await expectWarning('may have been replaced');
  }
  await (await chooseClosingTool()).drag([30.5, 7.5], [33.5, 9.5], async () => {
    await replaceLayout();
    await waitUntil(() => page.isVisible('#warnings p'));
  });
  await expectWarning('while you were drawing');
  assert.deepEqual([await server.changes('depot'), await takeToasts(page)], [[], []]);
});

await browser.close();
