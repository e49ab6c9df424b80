// The HTTP port's rules, and what the viewer's calls do to the fleet.

import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import {once} from 'node:events';
import {copyFileSync, readFileSync, writeFileSync} from 'node:fs';
import net from 'node:net';
import {test} from 'node:test';

import {
  createTempDirectory, decodeInt32Array, makeTripUpdate, Server, TOKEN_FILE, TOKENS, waitUntil, WAREHOUSE,
} from './harness.js';

const CLOSURE = {map: 'depot', changes: [{layer: 'spill', cells: {x: 30, y: 8}, blocked: true}]};
const SEARCH = {plan: {map: 'depot', start: {cell: {x: 2, y: 2}}, goals: [{cell: {x: 73, y: 14}}]}};
const READS = {
  Hello: {},
  ListMaps: {},
  GetMap: {name: 'depot'},
  ListChanges: {map: 'depot'},
  Fleet: {map: 'depot'},
  Vehicle: {map: 'depot', name: 'a'},
  Search: SEARCH,
};
const makeBearerOptions = (token) => ({headers: {Authorization: `Bearer ${token}`}});

async function startDepotServer(t, ...flags) {
  const server = await Server.start(t, ...flags);
  server.clientFlags = ['--token', TOKENS.admin];
  await server.replan('map', 'create', 'depot', WAREHOUSE);
  return server;
}

async function assertProbesRespond(server, options) {
  for (const path of ['/healthz', '/readyz', '/metrics']) {
    assert.equal((await server.request(path, options)).status, 200, path);
  }
}

/** Sends `bytes` unmodified, and returns everything received until the socket closes. */
async function sendRawRequest(server, bytes) {
  const socket = net.connect(server.port, '127.0.0.1').on('error', () => {});
  let text = '';
  socket.on('data', (part) => (text += part)).end(bytes);
  await new Promise((resolve) => socket.on('close', resolve));
  return text;
}

test('tokens carry the same permissions as over gRPC, and are reloaded', async (t) => {
  const directory = createTempDirectory(t, {tokens: TOKEN_FILE});
  const server = await startDepotServer(t, `--token-file=${directory}/tokens`);
  await server.drive('depot', makeTripUpdate('a', [2, 8], [73, 8]));
  for (const [method, request] of Object.entries(READS)) {
    assert.equal((await server.call(method, request)).status, 401, method);
    assert.equal((await server.call(method, request, makeBearerOptions('x'.repeat(20)))).status, 401, method);
    assert.equal((await server.call(method, request, makeBearerOptions(TOKENS.read))).status, 200, method);
  }
  assert.equal((await server.call('UpdateCosts', CLOSURE)).status, 401);
  assert.equal((await server.call('UpdateCosts', CLOSURE, makeBearerOptions(TOKENS.read))).status, 403);
  assert.equal((await server.call('DeleteMap', {name: 'depot'}, makeBearerOptions(TOKENS.admin))).status, 404);
  assert.deepEqual(await server.changes('depot'), []);
  assert.equal((await server.call('UpdateCosts', CLOSURE, makeBearerOptions(TOKENS.drive))).status, 200);
  assert.equal((await server.changes('depot')).length, 1);
  await assertProbesRespond(server);

  writeFileSync(`${directory}/tokens`, `admin ${TOKENS.admin}\n`);
  await waitUntil(async () => (await server.call('ListMaps', {}, makeBearerOptions(TOKENS.read))).status === 401);
});

test('beyond loopback the viewer is off unless gRPC could listen there too', async (t) => {
  const tokens = `--token-file=${createTempDirectory(t, {tokens: TOKEN_FILE})}/tokens`;
  for (const [flags, reason] of [[[], /without authentication/], [[tokens], /without TLS/]]) {
    const server = await Server.start(t, '--http=0.0.0.0:0', ...flags);
    for (const response of [await server.request('/'), await server.call('ListMaps', {}, makeBearerOptions(TOKENS.read))]) {
      assert.equal(response.status, 403);
      assert.match(response.text, reason);
    }
    await assertProbesRespond(server, {headers: {Host: 'replan.fleet.example:9464'}});
  }
  const proxied = await Server.start(t, '--http=0.0.0.0:0', '--behind-proxy', tokens);
  assert.equal((await proxied.call('ListMaps', {})).status, 401);
  assert.equal((await proxied.call('ListMaps', {}, makeBearerOptions(TOKENS.read))).status, 200);
});

test('with TLS the viewer needs it, and a client certificate, but probes do not', async (t) => {
  const directory = createTempDirectory(t);
  const files = {};
  for (const name of ['server', 'renewed', 'client', 'stranger']) {
    execFileSync('openssl', [
      ...'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1'.split(' '),
      '-subj', `/CN=${name}`, '-addext', 'subjectAltName=IP:127.0.0.1', '-keyout', `${name}.key`, '-out', `${name}.crt`,
    ], {cwd: directory, stdio: 'ignore'});
    files[name] = {cert: readFileSync(`${directory}/${name}.crt`), key: readFileSync(`${directory}/${name}.key`)};
  }
  const server = await Server.start(t,
    `--tls-cert=${directory}/server.crt`, `--tls-key=${directory}/server.key`, `--tls-client-ca=${directory}/client.crt`);
  const ca = files.server.cert;
  const list = (tls) => server.call('ListMaps', {}, {tls});
  await assertProbesRespond(server);
  await assertProbesRespond(server, {tls: {ca}});
  assert.match((await list()).text, /needs TLS/);
  assert.match((await list({ca})).text, /needs a client certificate/);
  await assert.rejects(list({ca, ...files.stranger}));
  assert.equal((await list({ca, ...files.client})).status, 200);

  for (const end of ['crt', 'key']) copyFileSync(`${directory}/renewed.${end}`, `${directory}/server.${end}`);
  await waitUntil(() => list({ca: files.renewed.cert, ...files.client}).then(({status}) => status === 200, () => false));
});

test('requests are accepted or rejected by their Host and Origin headers', async (t) => {
  const server = await startDepotServer(t, '--http-hosts=fleet.example,Other.Example');
  const rejectedHeaders = [
    {Host: `stranger.example:${server.port}`},
    {Host: '127.0.0.1.stranger.example'},
    {Host: 'localhost.stranger.example'},
    {Origin: 'http://stranger.example'},
    {Origin: 'http://stranger.example', 'Sec-Fetch-Site': 'same-origin'},
    {Origin: 'http://127.0.0.1:1'},
    {Origin: 'null'},
    {'Sec-Fetch-Site': 'same-site'},
    {'Sec-Fetch-Site': 'cross-site', 'Sec-Fetch-Dest': 'document'},
  ];
  for (const headers of rejectedHeaders) {
    assert.equal((await server.call('UpdateCosts', CLOSURE, {headers})).status, 403, JSON.stringify(headers));
  }
  assert.equal((await server.call('UpdateCosts', CLOSURE, {headers: {'Content-Type': 'text/plain'}})).status, 400);
  assert.equal((await server.request('/api/UpdateCosts', {method: 'OPTIONS'})).status, 405);
  assert.equal((await server.request('/api/ListMaps')).status, 405);
  assert.equal((await server.request('/metrics', {headers: rejectedHeaders[0]})).status, 403);
  assert.deepEqual(await server.changes('depot'), []);

  for (const headers of [
    {Host: 'localhost:8080', Origin: 'http://localhost:8080'},
    {Host: '[::1]:8080', Origin: 'http://[::1]:8080'},
    {Host: '192.0.2.7:30000', Origin: 'http://192.0.2.7:30000'},
    {Host: 'other.example', Origin: 'https://other.example'},
    {Origin: 'https://fleet.example', 'Sec-Fetch-Site': 'same-origin'},
    {Origin: 'http://localhost:8080', 'Sec-Fetch-Site': 'same-origin'},
  ]) {
    assert.equal((await server.call('ListMaps', {}, {headers})).status, 200, JSON.stringify(headers));
  }
});

test('bad requests are refused, and change nothing', async (t) => {
  const server = await startDepotServer(t);
  const post = (body, headers) =>
    server.request('/api/UpdateCosts', {body, headers: {'Content-Type': 'application/json', ...headers}});
  const validBody = JSON.stringify(CLOSURE);
  assert.match((await post('{"map": ')).text, /not a replan.viewer.UpdateRequest/);
  assert.equal((await post(validBody.replace('blocked', 'bocked'))).status, 400);
  assert.match((await post(validBody.replace('30', '300'))).text, /rectangle at \(300, 8\)/);
  assert.equal((await post(validBody + ' '.repeat(300_000))).status, 413);
  assert.equal((await post(validBody, {'Content-Encoding': 'gzip'})).status, 415);
  assert.equal((await post(validBody, {'Transfer-Encoding': 'chunked'})).status, 411);
  assert.equal((await server.request('/../../etc/passwd')).status, 404);
  assert.equal((await server.request('/healthz', {headers: {Range: 'bytes=0-,0-,0-'}})).text, 'ok\n');
  assert.match(await sendRawRequest(server, `GET / HTTP/1.1\r\n${'A: b\r\n'.repeat(20_000)}\r\n`), /^HTTP\/1.1 400/);
  // A body that is not read must not be parsed as the next request.
  const inner = 'GET /healthz HTTP/1.1\r\n\r\n';
  const responses = await sendRawRequest(server, `GET / HTTP/1.1\r\nContent-Length: ${inner.length}\r\n\r\n${inner}`);
  assert.deepEqual(responses.match(/HTTP\/1.1 \d+/g), ['HTTP/1.1 413']);
  assert.deepEqual(await server.changes('depot'), []);
});

test('probes and closures succeed while viewers stall', async (t) => {
  const side = 3000;
  const row = `${'.'.repeat(side)}\n`;
  const directory = createTempDirectory(t, {'wide.map': `type octile\nheight ${side / 2}\nwidth ${side}\nmap\n${row.repeat(side / 2)}`});
  const server = await startDepotServer(t);
  await server.replan('map', 'create', 'wide', `${directory}/wide.map`);
  const sockets = [];
  t.after(() => sockets.forEach((socket) => socket.destroy()));
  const openStalledConnection = async (bytes) => {
    const socket = net.connect(server.port, '127.0.0.1').on('error', () => {}).pause();
    sockets.push(socket);
    await once(socket, 'connect');
    socket.write(bytes);
  };
  // The clients never read a response that exceeds the socket buffer, or never send the request body.
  const body = JSON.stringify({name: 'wide', withLayout: true});
  const head = `POST /api/GetMap HTTP/1.1\r\nContent-Type: application/json\r\nContent-Length: ${body.length}\r\n\r\n`;
  await waitUntil(async () => {
    for (let i = 0; i < 8; i++) await openStalledConnection(head + body);
    return (await server.call('ListMaps', {})).status === 429;
  });
  for (let i = 0; i < 300; i++) await openStalledConnection(head);
  await assertProbesRespond(server);
  assert.equal((await server.call('UpdateCosts', CLOSURE)).status, 200);
});

test('watching starts no search, and keeps no session alive', async (t) => {
  const server = await startDepotServer(t, '--session-idle-seconds=2');
  const readCounters = async () => (await server.request('/metrics')).text.match(/^replan_\w*(expansions|events).*/gm);
  const fetchFleetAndVehicle = async () => [(await server.call('Fleet', READS.Fleet)).body, await server.call('Vehicle', READS.Vehicle)];
  const stream = await server.drive('depot', makeTripUpdate('a', [2, 8], [73, 8]));
  const before = await readCounters();
  assert.ok(before.length > 0);
  const [fleet, {body: vehicle}] = await fetchFleetAndVehicle();
  assert.deepEqual(fleet.plans[0].way, [8 * 76 + 2, 8 * 76 + 73]);
  assert.equal(vehicle.newest.cost, 71);

  // With no subscriber, a closure starts no search either.
  stream.close();
  await waitUntil(async () => !(await fetchFleetAndVehicle())[1].body.hasStream);
  await server.call('UpdateCosts', CLOSURE);
  await waitUntil(async () => (await fetchFleetAndVehicle())[1].status === 404);
  assert.deepEqual(await readCounters(), before);
});

test('a frame has only the routes that are new', async (t) => {
  const server = await startDepotServer(t);
  const stream = await server.drive('depot', makeTripUpdate('a', [2, 8], [73, 8]), makeTripUpdate('b', [2, 1], [73, 1]));
  const {watch, frame, plans} = (await server.call('Fleet', READS.Fleet)).body;
  assert.deepEqual(plans.map(({name}) => name), ['a', 'b']);
  await stream.send({session: 'b', position: {cell: {x: 5, y: 1}}});
  await server.call('UpdateCosts', CLOSURE);
  const next = await waitUntil(async () => {
    const {body} = await server.call('Fleet', {map: 'depot', watch, frame});
    return body.plans && body;
  });
  assert.deepEqual(next.plans.map(({name, rerouted}) => [name, rerouted]), [['a', true]]);
  assert.deepEqual(decodeInt32Array(next.places), [8 * 76 + 2, 76 + 5]);
  const pushed = await waitUntil(() => stream.events.find(({reason}) => reason === 'REASON_COSTS_CHANGED'));
  assert.deepEqual(next.plans[0].way, pushed.route.cells.map(({x, y}) => y * 76 + x));
});

test('a visualized search records each expansion, and has the same cost as Plan', async (t) => {
  const server = await startDepotServer(t);
  const options = {algorithm: 'ALGORITHM_ARA_STAR', heuristic: 'HEURISTIC_OCTILE'};
  const {body} = await server.call('Search', {plan: {...SEARCH.plan, options}, record: true});
  const bounds = body.stages.map(({route}) => route.bound);
  assert.ok(bounds[0] > 1);
  assert.deepEqual(bounds, [...bounds].sort((a, b) => b - a));
  const {route} = body.stages.at(-1);
  const planned = await server.replan('plan', 'depot', '--from', '2,2', '--to', '73,14');
  assert.deepEqual([route.cost, route.bound], [(planned.route ?? planned).cost, 1]);
  const expanded = decodeInt32Array(body.expanded);
  assert.equal(expanded.length, Number(route.stats.expansions));
  // ARA* searches from the goal.
  assert.equal(expanded[0], 14 * 76 + 73);
});
