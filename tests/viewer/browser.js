// Headless Chromium, and helpers that operate and read the page.

import assert from 'node:assert/strict';
import {writeFileSync} from 'node:fs';

import {createTempDirectory, launchBrowser, Server, WAIT_TIMEOUT_MS, waitUntil, WAREHOUSE} from './harness.js';

const COLOURS = {
  wall: '53637d', floor: '18212f', driving: '56b8ff', picked: '6ef3b5',
  closed: 'ff6470', expensive: 'f2994a', cheaper: 'b69cff', opened: '8fd14f',
};
// From the bottom up.
export const [BACKGROUND_CANVAS, , MARKS_CANVAS, ANIMATED_CANVAS] = [0, 1, 2, 3];

// The last rule keeps the browser from looking up any other name.
export const browser = await launchBrowser('--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1');

/** A page that must not throw, break its content policy, or load from elsewhere. */
export async function openPage(t, url) {
  const page = await browser.newPage({viewport: {width: 1100, height: 640}, reducedMotion: 'reduce'});
  const errors = [];
  page.setDefaultTimeout(WAIT_TIMEOUT_MS);
  page.on('pageerror', (error) => errors.push(error.stack));
  page.on('console', (line) => /Content Security|Trusted/.test(line.text()) && errors.push(line.text()));
  page.on('request', (request) => request.url().startsWith(url.split(/[#?]/)[0]) || errors.push(request.url()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(errors, []);
  });
  await page.goto(url);
  return page;
}

/** Returns pointer and pixel helpers in the plane coordinates of a fully visible `width` x `height` map. */
export async function createMapDriver(page, width, height) {
  const box = await page.locator('#map .pane').boundingBox();
  const scale = Math.min((box.width - 44) / width, (box.height - 44) / height);
  const toPanePoint = (x, y) => [box.width / 2 + (x - width / 2) * scale, box.height / 2 + (y - height / 2) * scale];
  const toPagePoint = (x, y) => [box.x + toPanePoint(x, y)[0], box.y + toPanePoint(x, y)[1]];
  return {
    toPagePoint,
    /** Presses at the point, and releases `offset` pixels away. */
    async clickWithSlip(x, y, offset, clickCount = 1) {
      const [left, top] = toPagePoint(x, y);
      await page.mouse.move(left, top);
      await page.mouse.down({clickCount});
      await page.mouse.move(left + offset[0], top + offset[1]);
      await page.mouse.up({clickCount});
    },
    click: (x, y) => page.mouse.click(...toPagePoint(x, y)),
    async drag(from, to, beforeDrop) {
      await page.mouse.move(...toPagePoint(...from));
      await page.mouse.down();
      await page.mouse.move(...toPagePoint(...to), {steps: 2});
      await beforeDrop?.();
      await page.mouse.up();
    },
    /** Whether a canvas has the colour within a few pixels of the point. */
    hasColourAt: (canvas, colour, x, y) => page.locator('#map canvas').nth(canvas).evaluate((element, [expectedHex, left, top]) => {
      const {data} = element.getContext('2d').getImageData(left - 5, top - 5, 11, 11);
      const rgb = expectedHex.match(/../g).map((byte) => parseInt(byte, 16));
      return data.some((alpha, i) =>
        i % 4 === 3 && alpha > 60 && rgb.every((value, channel) => Math.abs(data[i - 3 + channel] - value) < 6));
    }, [COLOURS[colour], ...toPanePoint(x, y)]),
  };
}

export const getTexts = (page, selector) => page.locator(selector).allTextContents();
export const getCardValue = (page, term) => page.locator(`#card dt:text-is("${term}") + dd`).textContent();

/** Starts a server with the 76 x 17 warehouse as "depot". */
export async function startDepotServer(t, ...flags) {
  const server = await Server.start(t, ...flags);
  await server.replan('map', 'create', 'depot', WAREHOUSE);
  return server;
}

/**
 * Uploads a rectangle of lanes as "yard". Its plane is 22 x 12, with A at (1, 11), B at (21, 11),
 * C at (21, 1) and D at (1, 1). `ab` is two-way; the diagonal `ac` and the station at C are locked.
 */
export async function uploadYard(t, server, {command = 'create', omittedPath} = {}) {
  const points = {A: [0, 0], B: [20, 0], C: [20, 10], D: [0, 10]};
  const pathLengths = {ab: 20, ad: 10, dc: 20, cb: 10, ac: 23};
  const elements = [
    ...Object.entries(points).map(([name, [x, y]]) => `<point name="${name}" positionX="${x * 1000}" positionY="${y * 1000}"/>`),
    ...Object.entries(pathLengths).filter(([name]) => name !== omittedPath).map(([name, length]) =>
      `<path name="${name}" sourcePoint="${name[0].toUpperCase()}" destinationPoint="${name[1].toUpperCase()}" length="${length * 1000}"
         maxVelocity="1000" maxReverseVelocity="${name === 'ab' ? 1000 : 0}" locked="${name === 'ac'}"/>`),
    '<location name="dock" locked="false"><link point="B"/></location>',
    '<location name="charger" locked="true"><link point="C"/></location>',
  ];
  const path = `${createTempDirectory(t)}/yard.xml`;
  writeFileSync(path, `<model version="6.0.0" name="yard">${elements.join('')}</model>`);
  await server.replan('map', command, 'yard', path);
}

export async function startYardServer(t) {
  const server = await Server.start(t);
  await uploadYard(t, server);
  return server;
}

/** Opens the server's first map, whose plane is `width` x `height`, with `tool` chosen. */
export async function openMap(t, server, [width, height], tool = 'inspect') {
  const page = await openPage(t, server.url);
  // A toast may time out before a loaded machine reads it, so each one is recorded.
  await page.evaluate(() => {
    window.toastTexts = [];
    new MutationObserver((records) => window.toastTexts.push(...records.flatMap(({addedNodes}) => addedNodes[0]?.textContent ?? [])))
      .observe(document.getElementById('toast'), {childList: true});
  });
  await page.click(`#tool-${tool}`);
  return {page, map: await createMapDriver(page, width, height)};
}
export const DEPOT_SIZE = [76, 17];
export const YARD_SIZE = [22, 12];

/** The toasts of a page from openMap that no earlier call has returned, without progress messages and buttons. */
export const takeToasts = async (page) =>
  (await page.evaluate(() => window.toastTexts.splice(0))).filter((text) => !/^(Undo|Dismiss|\w+…)$/.test(text));

/** Waits for the next toast, and checks that it is the only one and matches `pattern`. */
export async function expectToast(page, pattern) {
  const toasts = await waitUntil(async () => {
    const taken = await takeToasts(page);
    return taken.length > 0 && taken;
  });
  assert.equal(toasts.length, 1, toasts.join('\n'));
  assert.match(toasts[0], pattern);
}

/** Works even if the toast has timed out. */
export const clickUndo = (page) => page.dispatchEvent('#toast button:text("Undo")', 'click');

export async function applyChanges(server, map, ...changes) {
  const {status, text} = await server.call('UpdateCosts', {map, changes});
  assert.equal(status, 200, text);
}
