// The page, in headless Chromium.

import assert from 'node:assert/strict';
import {once} from 'node:events';
import http from 'node:http';
import {test} from 'node:test';

import {
  ANIMATED_CANVAS, BACKGROUND_CANVAS, browser, clickUndo, createMapDriver, getCardValue, getTexts, MARKS_CANVAS, openPage,
} from './browser.js';
import {createTempDirectory, makeTripUpdate, Server, TOKEN_FILE, TOKENS, waitUntil, WAREHOUSE} from './harness.js';

const MARKUP = '<img src=x onerror=alert(1)>';

async function startHttpServer(t, handler) {
  const server = http.createServer(handler).listen(0, '127.0.0.1');
  t.after(() => {
    server.close();
    server.closeAllConnections();
  });
  await once(server, 'listening');
  return server.address().port;
}

await test('a fleet on a grid is drawn, selected and rerouted, and algorithms are compared', async (t) => {
  const server = await Server.start(t);
  const page = await openPage(t, server.url);
  await page.waitForSelector('#empty');
  await server.replan('map', 'create', 'depot', WAREHOUSE);
  const stream = await server.drive('depot', makeTripUpdate('agv-10', [2, 8], [73, 8]), makeTripUpdate('agv-9', [2, 1], [73, 1]));
  await page.waitForSelector('#vehicles button >> nth=1');
  assert.deepEqual(await getTexts(page, '#vehicles .name'), ['agv-9', 'agv-10']);
  const map = await createMapDriver(page, 76, 17);
  await waitUntil(() => map.hasColourAt(BACKGROUND_CANVAS, 'wall', 15.5, 6.5));
  assert.ok(!(await map.hasColourAt(BACKGROUND_CANVAS, 'wall', 15.5, 1.5)));
  await waitUntil(() => map.hasColourAt(ANIMATED_CANVAS, 'driving', 20.5, 8.5));

  await stream.send({session: 'agv-10', position: {cell: {x: 22, y: 8}}});
  await waitUntil(async () => !(await map.hasColourAt(ANIMATED_CANVAS, 'driving', 20.5, 8.5)));
  await map.click(22.5, 8.5);
  assert.equal(await page.textContent('#card-name'), 'agv-10');
  assert.deepEqual([await getCardValue(page, 'Cost'), await getCardValue(page, 'Bound')], ['51', 'optimal']);

  await page.click('#tool-close');
  await map.drag([30.5, 1.5], [32.5, 2.5], () => page.keyboard.press('Escape'));
  await page.click('#tool-close');
  await map.drag([42.5, 9.5], [40.5, 7.5]);
  await page.waitForSelector('#layers li');
  const [closure, ...others] = await server.changes('depot');
  assert.deepEqual([closure.cells, closure.blocked, others], [{x: 40, y: 7, width: 3, height: 3}, true, []]);
  await waitUntil(() => map.hasColourAt(MARKS_CANVAS, 'closed', 41.5, 8.5));
  await waitUntil(async () => (await getCardValue(page, 'Why')) === 'costs changed');
  const pushed = await waitUntil(() => stream.events.find(({reason}) => reason === 'REASON_COSTS_CHANGED'));
  assert.equal(await getCardValue(page, 'Cost'), pushed.route.cost.toFixed(3));
  await waitUntil(async () => !(await map.hasColourAt(ANIMATED_CANVAS, 'picked', 41.5, 8.5)));

  await page.click('#layers button:text("Reopen")');
  assert.equal((await server.changes('depot')).length, 1);
  // On a slow machine the confirmation may time out, so the click is repeated.
  await waitUntil(async () => {
    await page.locator('#layers .about + button').evaluateAll((buttons) => buttons[0]?.click());
    return (await server.changes('depot')).length === 0;
  });
  await waitUntil(() => map.hasColourAt(ANIMATED_CANVAS, 'picked', 41.5, 8.5));

  await page.click('#tool-compare');
  await map.click(2.5, 2.5);
  // In a shelf, and nearest to the aisle below it.
  await map.click(50.5, 13.7);
  await page.waitForSelector('#comparison .tag:text("optimal") >> nth=3');
  const planned = await server.replan('plan', 'depot', '--from', '2,2', '--to', '50,14');
  assert.deepEqual(await getTexts(page, '#comparison .result'), Array(4).fill(`Cost ${(planned.route ?? planned).cost.toFixed(3)}`));
  assert.match((await getTexts(page, '#comparison section:last-child .tag'))[0], /^≤ 1\.\d\d×$/);
  await page.locator('#comparison-time').fill('0');
  assert.deepEqual(await getTexts(page, '#comparison .result'), Array(4).fill('Searching'));
  // Each of its few expansions is drawn as a whole block.
  const first = page.locator('#comparison section:first-child');
  await first.locator('select').selectOption('ALGORITHM_D_STAR_LITE');
  await waitUntil(async () => /^\d\d? expansions in/.test(await first.locator('.work').textContent()));
  await waitUntil(() => first.locator('canvas').last().evaluate((canvas) => {
    const {data} = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
    return data.filter((alpha, i) => i % 4 === 3 && alpha > 0).length > canvas.width ** 2 / 12;
  }));

  await page.keyboard.press('Escape');
  await waitUntil(() => map.hasColourAt(BACKGROUND_CANVAS, 'wall', 15.5, 6.5));
  const getCellUnderPointer = async (x, y) => {
    await page.mouse.move(...map.toPagePoint(x, y));
    return (await page.textContent('#pointer')).match(/cell (\d+, \d+)/)[1];
  };
  await map.drag([30.5, 5.5], [35.5, 7.5]);
  assert.equal(await getCellUnderPointer(35.5, 7.5), '30, 5');
  await page.mouse.wheel(0, -Math.log(2) * 500);
  await waitUntil(async () => (await getCellUnderPointer(45.5, 7.5)) === '35, 5');
});

await test('a ROS grid has y up, and a closure lands where it was drawn', async (t) => {
  const directory = createTempDirectory(t, {
    'room.pgm': `P2 8 4 255\n0 0 254 254 254 254 254 254\n${'254 '.repeat(24)}\n`,
    'room.yaml': 'image: room.pgm\nresolution: 0.5\norigin: [10, 20, 1.5707963267948966]\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.2\n',
  });
  const server = await Server.start(t);
  await server.replan('map', 'create', 'room', `${directory}/room.yaml`);
  await server.replan('block', 'room', 'area:10,23,9.5,23,9.5,23.5,10,23.5', '--layer', 'metres');
  const page = await openPage(t, server.url);
  await page.click('#tool-close');
  const map = await createMapDriver(page, 8, 4);
  await waitUntil(() => map.hasColourAt(BACKGROUND_CANVAS, 'wall', 0.5, 0.5));
  await waitUntil(() => map.hasColourAt(MARKS_CANVAS, 'closed', 6.5, 3.5));
  await map.click(4.5, 0.5);
  await page.waitForSelector('#layers li >> nth=1');
  assert.deepEqual((await server.changes('room'))[1].cells, {x: 4, y: 3, width: 1, height: 1});
});

await test('a lane closes both ways, and names stay text', async (t) => {
  const points = [[0, 0], [20, 0], [20, 10], [0, 10]];
  const ends = [[0, 1], [1, 0], [0, 3], [3, 2], [2, 1]];
  const feature = (properties, type, coordinates) => ({type: 'Feature', properties, geometry: {type, coordinates}});
  const features = [
    ...points.map((point, id) => feature({id}, 'Point', point)),
    ...ends.map(([from, to], i) => feature({id: 10 + i, startid: from, endid: to}, 'LineString', [points[from], points[to]])),
  ];
  const directory = createTempDirectory(t, {'lanes.geojson': JSON.stringify({type: 'FeatureCollection', features})});
  const server = await Server.start(t);
  await server.replan('map', 'create', MARKUP, `${directory}/lanes.geojson`);
  await server.replan('cost', MARKUP, 'edge:13', '--factor', '2', '--layer', MARKUP);
  const stream = await server.drive(MARKUP, {session: MARKUP, position: {node: '0'}, goals: [{node: '1'}]});
  const page = await openPage(t, server.url);
  await page.click('#vehicles button');
  await page.waitForSelector('#layers li');
  assert.deepEqual(await getTexts(page, '#maps option, #vehicles .name, #layers .name, #card-name'), Array(4).fill(MARKUP));
  assert.equal(await page.locator('img').count(), 1);
  assert.equal(await getCardValue(page, 'Cost'), '20');

  // The plane has a margin of 1 m, and y down.
  const map = await createMapDriver(page, 22, 12);
  await page.click('#tool-close');
  await map.click(11, 11);
  await waitUntil(async () => (await getCardValue(page, 'Cost')) === '60');
  const closed = async () => (await server.changes(MARKUP)).filter(({blocked}) => blocked);
  assert.deepEqual((await closed()).map(({edge}) => edge).sort(), ['10', '11']);
  await waitUntil(() => map.hasColourAt(ANIMATED_CANVAS, 'picked', 1, 6));
  await map.drag([0.5, 5], [2, 7]);
  await page.waitForSelector('#vehicles .stuck');
  await waitUntil(() => map.hasColourAt(MARKS_CANVAS, 'closed', 1, 6));
  await clickUndo(page);
  await waitUntil(async () => (await getCardValue(page, 'Cost')) === '60');

  await stream.send({session: MARKUP, position: {onEdge: {edge: '13', fraction: 0.75}}});
  await waitUntil(async () =>
    (await map.hasColourAt(ANIMATED_CANVAS, 'picked', 16, 1)) && !(await map.hasColourAt(ANIMATED_CANVAS, 'picked', 11, 1)));

  await server.replan('map', 'replace', MARKUP, WAREHOUSE);
  await page.waitForSelector('#map-facts:has-text("76 × 17")');
  await server.replan('map', 'delete', MARKUP, '--force');
  await page.waitForSelector('#missing');
  assert.equal(await page.textContent('#missing-name'), MARKUP);
});

await test('behind a proxy it asks for a token, obeys its permissions, and recovers from an outage', async (t) => {
  const server = await Server.start(t, `--token-file=${createTempDirectory(t, {tokens: TOKEN_FILE})}/tokens`, '--http-hosts=fleet.test');
  server.clientFlags = ['--token', TOKENS.admin];
  await server.replan('map', 'create', 'depot', WAREHOUSE);
  await server.replan('block', 'depot', '30,8', '--layer', 'spill');
  let down = false;
  const port = await startHttpServer(t, (request, response) => {
    if (down) return response.writeHead(502).end();
    const headers = {...request.headers, host: `127.0.0.1:${server.port}`};
    request.pipe(http.request(server.url + request.url.replace('/replan/', ''), {method: request.method, headers}, (upstreamResponse) => {
      upstreamResponse.pipe(response.writeHead(upstreamResponse.statusCode, upstreamResponse.headers));
    }).on('error', () => response.destroy()));
  });
  const page = await openPage(t, `http://fleet.test:${port}/replan/`);
  const signIn = async (token) => {
    await page.fill('#token', token);
    await page.keyboard.press('Enter');
  };
  await signIn('not-a-token');
  await page.waitForSelector('#sign-in-note:has-text("refused")');
  await signIn(TOKENS.read);
  await page.waitForSelector('#layers li');
  assert.ok(await page.isDisabled('#tool-close'));
  assert.ok(await page.isHidden('#layers button:text("Reopen")'));
  await page.click('#change-token');
  await signIn(TOKENS.drive);
  await page.waitForSelector('#layers button:text("Reopen")');

  down = true;
  await page.waitForSelector('#problem:has-text("Not up to date")');
  await server.replan('clear', 'depot', '--layer', 'spill');
  down = false;
  await page.waitForSelector('#layers li', {state: 'detached'});
  await page.waitForSelector('#link:text("Live")');
});

await test('another site can neither read nor change anything', async (t) => {
  const server = await Server.start(t);
  await server.replan('map', 'create', 'depot', WAREHOUSE);
  const port = await startHttpServer(t, (_, response) => response.writeHead(200, {'Content-Type': 'text/html'}).end('<body>'));
  const page = await browser.newPage();
  t.after(() => page.close());
  for (const site of ['other.test', '127.0.0.1']) {
    await page.goto(`http://${site}:${port}/`);
    const leakedContent = await page.evaluate(async (url) => {
      const body = JSON.stringify({map: 'depot', changes: [{cells: {x: 30, y: 8}, blocked: true}]});
      const headers = {'Content-Type': 'application/json'};
      const embed = (tag, path) => new Promise((resolve) => document.body.append(Object.assign(
        document.createElement(tag), {src: url + path, onload: () => resolve(true), onerror: () => resolve(false)})));
      const attempts = [
        fetch(`${url}api/UpdateCosts`, {method: 'POST', body, headers}),
        fetch(`${url}api/UpdateCosts`, {method: 'POST', body, headers, mode: 'no-cors'}),
        fetch(`${url}api/ListMaps`, {method: 'POST', body: '{}'}),
        fetch(`${url}metrics`),
      ].map((response) => response.then((one) => one.text(), () => ''));
      await embed('iframe', '');
      return [...(await Promise.all(attempts)), await embed('img', 'icon.svg')].filter(Boolean);
    }, server.url);
    assert.deepEqual(leakedContent, []);
    assert.equal(await page.frames()[1].locator('#stage').count(), 0);
  }
  // A link to the viewer still opens it.
  await page.evaluate((url) => (location.href = url), server.url);
  await page.waitForSelector('#toolbar');
  // This name leads to the server, as it would after DNS rebinding.
  assert.equal((await page.goto(`http://other.test:${server.port}/`)).status(), 403);
  const status = await page.evaluate(async () =>
    (await fetch('/api/ListMaps', {method: 'POST', body: '{}', headers: {'Content-Type': 'application/json'}}).catch(() => ({}))).status);
  assert.notEqual(status, 200);
  assert.deepEqual(await server.changes('depot'), []);
});

await browser.close();
