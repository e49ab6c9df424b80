// Measures the viewer with a simulated fleet. Not part of the tests.
// Usage: node tests/viewer/frame_time.js MAP_FILE [VEHICLES]

import {setTimeout as sleep} from 'node:timers/promises';

import {decodeInt32Array, launchBrowser, Server, waitUntil} from './harness.js';

const SECONDS = 5;
const [file, vehicles = '2000'] = process.argv.slice(2);

async function reportFrameTimes(page, situation) {
  const gaps = await page.evaluate(async (milliseconds) => {
    const times = [await new Promise(requestAnimationFrame)];
    while (times.at(-1) - times[0] < milliseconds) times.push(await new Promise(requestAnimationFrame));
    return times.slice(1).map((time, i) => time - times[i]).sort((a, b) => a - b);
  }, SECONDS * 1000);
  const [p50, p99, max] = [0.5, 0.99, 1].map((quantile) => gaps[Math.ceil(quantile * gaps.length) - 1].toFixed(1));
  console.log(`${situation}: ${Math.round(gaps.length / SECONDS)} frames/s; p50 ${p50} ms, p99 ${p99} ms, most ${max} ms`);
}

const server = await Server.start({after() {}});
const browser = await launchBrowser();
try {
  await server.replan('map', 'create', 'site', file);
  server.launch('simulate', 'site', '--vehicles', vehicles, '--duration', '2m');
  await waitUntil(async () => decodeInt32Array((await server.call('Fleet', {map: 'site'})).body.ids).length === Number(vehicles));
  const page = await browser.newPage({viewport: {width: 1920, height: 1080}});
  const start = performance.now();
  await page.goto(server.url);
  await page.waitForSelector('#vehicles button');
  console.log(`Loaded in ${Math.round(performance.now() - start)} ms`);
  await sleep(1000);
  await reportFrameTimes(page, 'Whole map');

  await page.mouse.move(1100, 550);
  let zooming = true;
  const measured = reportFrameTimes(page, 'Zooming').then(() => (zooming = false));
  for (let step = 0; zooming; step++) {
    await page.mouse.wheel(0, step % 40 < 20 ? -40 : 40);
    await sleep(15);
  }
  await measured;

  const {text} = await server.request('/metrics');
  const [sum, count] = ['sum', 'count'].map((part) => text.match(`_${part}\\{method="viewer/Fleet"\\} (.*)`)[1]);
  console.log(`The server took ${((1000 * sum) / count).toFixed(1)} ms for each update of the fleet`);
} finally {
  await browser.close();
  await server.stop();
}
