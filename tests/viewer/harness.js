// A real server, the replan command, and headless Chromium.

import assert from 'node:assert/strict';
import {execFile, execFileSync, spawn} from 'node:child_process';
import {once} from 'node:events';
import {mkdtempSync, rmSync, writeFileSync} from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import {tmpdir} from 'node:os';
import {createInterface} from 'node:readline';
import {setTimeout as sleep} from 'node:timers/promises';
import {fileURLToPath} from 'node:url';
import {promisify} from 'node:util';

export const resolveProjectPath = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
export const WAREHOUSE = resolveProjectPath('maps/warehouse.map');
export const WAIT_TIMEOUT_MS = 60_000;

const bin = process.env.REPLAN_BIN ?? resolveProjectPath('build/bin');
// Settings meant for a real server or client must not reach these.
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('REPLAN_')));

/** Resolves with the first truthy result of `condition`. */
export async function waitUntil(condition) {
  for (const end = Date.now() + WAIT_TIMEOUT_MS; Date.now() < end; await sleep(40)) {
    const result = await condition();
    if (result) return result;
  }
  assert.fail(`not true within WAIT_TIMEOUT_MS=${WAIT_TIMEOUT_MS}: ${condition}`);
}

export const TOKENS = {read: 'r'.repeat(20), drive: 'd'.repeat(20), admin: 'a'.repeat(20)};
export const TOKEN_FILE = Object.entries(TOKENS).map((entry) => `${entry.join(' ')}\n`).join('');

/** Writes `files` to a temporary directory that is removed after the test `t`, and returns its path. */
export function createTempDirectory(t, files = {}) {
  const directory = mkdtempSync(`${tmpdir()}/replan-viewer-`);
  t.after(() => rmSync(directory, {recursive: true}));
  for (const [name, text] of Object.entries(files)) writeFileSync(`${directory}/${name}`, text);
  return directory;
}

export class Server {
  /** Added to each run of the replan command. */
  clientFlags = [];
  #children = [];

  /** The server ends with the test `t`. Later flags override earlier ones. */
  static async start(t, ...flags) {
    const server = new Server();
    t.after(() => server.stop());
    server.process = spawn(`${bin}/replan-server`,
      ['--store=memory', '--log-level=warn', '--listen=127.0.0.1:0', '--http=127.0.0.1:0', ...flags],
      {env, stdio: ['ignore', 'pipe', 'inherit']});
    server.exit = once(server.process, 'exit');
    const [ready] = await Promise.race([once(createInterface(server.process.stdout), 'line'), server.exit]);
    assert.match(String(ready), /^ready /);
    server.grpc = ready.match(/grpc=(\S+)/)[1];
    server.port = Number(ready.match(/http=\S+:(\d+)/)[1]);
    server.url = `http://127.0.0.1:${server.port}/`;
    return server;
  }

  async stop() {
    for (const child of this.#children) child.kill('SIGKILL');
    this.process.kill();
    assert.deepEqual(await this.exit, [0, null]);
  }

  #arguments(args) {
    return ['--server', this.grpc, '--json', ...this.clientFlags, ...args];
  }

  /** Runs the replan command, and returns the last value that it printed. */
  async replan(...args) {
    const {stdout} = await promisify(execFile)(`${bin}/replan`, this.#arguments(args), {env});
    return JSON.parse(stdout.trim().split('\n').at(-1) || '{}');
  }

  /** Leaves the replan command running. */
  launch(...args) {
    const child = spawn(`${bin}/replan`, this.#arguments(args), {env, stdio: ['pipe', 'pipe', 'ignore']});
    this.#children.push(child);
    return child;
  }

  /** Opens a Navigate stream, sends the updates, and waits for their answers. */
  async drive(map, ...updates) {
    const child = this.launch('session', 'drive', '--follow');
    const events = [];
    createInterface(child.stdout).on('line', (line) => events.push(JSON.parse(line)));
    const send = async (update) => {
      const before = events.length;
      child.stdin.write(`${JSON.stringify({map, ...update})}\n`);
      return waitUntil(() => events[before]);
    };
    for (const update of updates) await send(update);
    return {events, send, close: () => child.kill('SIGKILL')};
  }

  async changes(map) {
    return (await this.replan('changes', map)).changes ?? [];
  }

  /** One request, with any headers. `tls` holds options for node:https. */
  request(path, {tls, body, ...options} = {}) {
    return new Promise((resolve, reject) => {
      const target = {host: '127.0.0.1', port: this.port, path, agent: false, method: body ? 'POST' : 'GET'};
      (tls ? https : http).request({...target, ...tls, ...options}, async (response) => {
        let text = '';
        for await (const part of response.setEncoding('utf8')) text += part;
        resolve({status: response.statusCode, headers: response.headers, text});
      }).on('error', reject).end(body);
    });
  }

  /** One of the page's calls. */
  async call(method, request, {headers, ...options} = {}) {
    const response = await this.request(`/api/${method}`,
      {body: JSON.stringify(request), headers: {'Content-Type': 'application/json', ...headers}, ...options});
    return {...response, body: response.headers['content-type'] === 'application/json' && JSON.parse(response.text)};
  }
}

/** Reads a field of packed integers. */
export const decodeInt32Array = (base64 = '') => [...new Int32Array(Uint8Array.from(Buffer.from(base64, 'base64')).buffer)];

export const makeTripUpdate = (session, [x, y], [goalX, goalY]) =>
  ({session, position: {cell: {x, y}}, goals: [{cell: {x: goalX, y: goalY}}]});

/** Uses $CHROMIUM, or else the chromium on PATH. */
export async function launchBrowser(...args) {
  const {chromium} = await import('playwright-core');
  const executablePath = process.env.CHROMIUM ?? execFileSync('sh', ['-c', 'command -v chromium']).toString().trim();
  return chromium.launch({executablePath, args: ['--disable-gpu', '--disable-quic', '--no-proxy-server', ...args]});
}
