// The page's interval arithmetic, against a plain set and against the server.

import assert from 'node:assert/strict';
import {test} from 'node:test';

import {IntervalSet, rasterizePolygon} from '../../server/viewer/assets/intervals.js';
import {Server, WAREHOUSE} from './harness.js';

/** Returns a seeded function that gives an integer from 0 to below its argument. */
function makeRandom(seed) {
  return (limit) => (seed = (seed * 48271) % 2147483647) % limit;
}

const listCells = (intervals) => intervals.flatMap(({key, from, to}) => Array.from({length: to - from}, (_, i) => `${from + i},${key}`));

test('an IntervalSet subtracts and intersects as a set of cells does', () => {
  const getRandom = makeRandom(1);
  for (let round = 0; round < 50; round++) {
    const intervals = new IntervalSet();
    const cells = new Set();
    for (let step = 0; step < 30; step++) {
      const from = getRandom(40);
      const interval = {key: getRandom(2), from, to: from + 1 + getRandom(8)};
      const expected = listCells([interval]).filter((cell) => !cells.has(cell));
      assert.deepEqual(listCells(intervals.subtractFrom(interval)), expected);
      assert.equal(intervals.intersects(interval), expected.length < interval.to - from);
      intervals.add(interval);
      for (const cell of expected) cells.add(cell);
    }
  }
});

test('a polygon covers as many cells on the page as on the server', async (t) => {
  const server = await Server.start(t);
  await server.replan('map', 'create', 'depot', WAREHOUSE);
  const getRandom = makeRandom(2);
  // Corners are on half cells, so that many lie on borders. The first is on the map, and others may be off it.
  const polygons = Array.from({length: 100}, () => [
    {x: 10.25, y: 8.25},
    ...Array.from({length: 2 + getRandom(4)}, () => ({x: getRandom(60) / 2 - 3, y: getRandom(46) / 2 - 3})),
  ]);
  const {body, text} = await server.call('UpdateCosts', {map: 'depot', changes: polygons.map((corners) => ({area: {corners}, blocked: true}))});
  assert.deepEqual(polygons.map((corners) => listCells(rasterizePolygon(corners, 76, 17)).length), body.update?.matchedCounts.map(Number), text);
});
