// The page while the server, its store or the network fails.

import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import {test} from 'node:test';

import {
  browser, clickUndo, DEPOT_SIZE, expectToast, getTexts, openMap, openPage, startDepotServer, takeToasts, uploadYard,
} from './browser.js';
import {createTempDirectory, Server} from './harness.js';

async function runWhileSuspended(server, action) {
  server.process.kill('SIGSTOP');
  try {
    await action();
  } finally {
    server.process.kill('SIGCONT');
  }
}

/** A call that times out after 10 s would mark the page too, so this checks that none has by then. */
async function expectStaleBeforeTimeout(page, server) {
  const failedUrls = [];
  page.on('requestfailed', (request) => failedUrls.push(request.url()));
  await page.waitForSelector('#link:text("Live")');
  await runWhileSuspended(server, async () => {
    await page.waitForSelector('#problem:has-text("does not answer")');
    assert.deepEqual([await page.textContent('#link'), failedUrls], ['Reconnecting', []]);
  });
  await page.waitForSelector('#link:text("Live")');
}

await test('a hung server is marked before any call times out, with or without a map', async (t) => {
  const server = await Server.start(t);
  const page = await openPage(t, server.url);
  await expectStaleBeforeTimeout(page, server);
  await uploadYard(t, server);
  await page.waitForSelector('#toolbar');
  await expectStaleBeforeTimeout(page, server);
});

await test('a closure sent to a hung server is unconfirmed until it responds', async (t) => {
  const server = await startDepotServer(t);
  const {page, map} = await openMap(t, server, DEPOT_SIZE, 'close');
  await map.click(20.5, 8.5);
  await expectToast(page, /^Closed/);
  await runWhileSuspended(server, async () => {
    await map.click(30.5, 8.5);
    await page.waitForSelector('#warnings :text("may not have been closed")');
    // The earlier "Closed" must not be mistaken for this closure's response.
    assert.ok(await page.isHidden('#toast'));
  });
  await page.waitForSelector('#toast :text("Closed")', {state: 'attached'});
  await page.waitForSelector('#warnings p', {state: 'detached'});
  assert.equal((await server.changes('depot')).length, 2);
});

await test('the warning for a lost closure persists across a restart, other messages, another map and a reload', async (t) => {
  const store = `--store=sqlite:${createTempDirectory(t)}/db`;
  const first = await startDepotServer(t, store);
  await uploadYard(t, first);
  const {page, map} = await openMap(t, first, DEPOT_SIZE, 'close');
  await first.stop();
  await map.click(30.5, 8.5);
  await page.waitForSelector('#warnings :text("may not have been closed")');

  const second = await Server.start(t, store, `--http=127.0.0.1:${first.port}`);
  const waitForWarning = () => page.waitForSelector('#warnings :text("Not closed"):has-text("depot")');
  await page.waitForSelector('#tool-inspect[aria-pressed="true"]');
  await waitForWarning();
  await page.click('#tool-close');
  await map.click(40.5, 1.5);
  await expectToast(page, /^Closed 1 cell/);
  await page.selectOption('#maps', 'yard');
  await page.waitForSelector('#map-facts:has-text("4 nodes")');
  await waitForWarning();
  await page.reload();
  await waitForWarning();

  await page.click('#warnings button');
  await page.reload();
  await page.waitForSelector('#toolbar');
  assert.deepEqual(await getTexts(page, '#warnings p'), []);
  await second.stop();
});

await test('when only the response is lost, the layer is checked and the warning resolves', async (t) => {
  const server = await startDepotServer(t);
  const {page, map} = await openMap(t, server, DEPOT_SIZE, 'close');
  const dropNextResponse = () => page.route('**/UpdateCosts', async (route) => {
    await server.call('UpdateCosts', route.request().postDataJSON());
    await route.abort();
  }, {times: 1});
  await map.click(20.5, 8.5);
  await expectToast(page, /^Closed 1 cell/);
  await dropNextResponse();
  await clickUndo(page);
  await expectToast(page, /^Removed the layer/);
  await dropNextResponse();
  await map.click(30.5, 8.5);
  await expectToast(page, /^Closed on “depot”/);
  assert.deepEqual([await getTexts(page, '#warnings p'), (await server.changes('depot')).length], [[], 1]);
});

await test('a store that refuses writes is named as the cause, and the map stays live', async (t) => {
  const server = await startDepotServer(t, `--store=sqlite:${createTempDirectory(t)}/db`);
  const {page, map} = await openMap(t, server, DEPOT_SIZE, 'close');
  const limitFileSize = (bytes) => execFileSync('prlimit', [`--pid=${server.process.pid}`, `--fsize=${bytes}:`]);
  limitFileSize(1);
  await map.click(30.5, 8.5);
  await page.waitForSelector('#warnings :text("Not closed: the store cannot be written to")');
  await page.waitForSelector('#link:text("Live")');
  assert.deepEqual([await server.changes('depot'), await takeToasts(page)], [[], []]);
  limitFileSize('unlimited');
  await server.stop();
});

await browser.close();
