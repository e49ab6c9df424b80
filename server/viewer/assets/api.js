// Calls to the server.

/** @import {Responses} from './messages.js' */

const TOKEN_KEY = 'replan-token';
const SHORT_TIMEOUT_METHODS = new Set(['Hello', 'ListMaps', 'Fleet', 'Vehicle']);
const SHORT_TIMEOUT_MS = 10_000;
const LONG_TIMEOUT_MS = 180_000;

/** The gRPC status codes that the page distinguishes. */
export const Code = {NOT_FOUND: 5, ABORTED: 10, UNAVAILABLE: 14, UNAUTHENTICATED: 16};

// INVALID_ARGUMENT, NOT_FOUND, PERMISSION_DENIED, RESOURCE_EXHAUSTED,
// FAILED_PRECONDITION, ABORTED, OUT_OF_RANGE and UNAUTHENTICATED.
const REJECTION_CODES = [3, 5, 7, 8, 9, 10, 11, 16];

export class CallError extends Error {
  /**
   * @param {number} code
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** @type {(error: unknown, code: number) => boolean} */
export const hasCode = (error, code) => error instanceof CallError && error.code === code;

/**
 * Whether the call is known to have changed nothing.
 * @param {unknown} error
 */
export const isRejection = (error) => REJECTION_CODES.some((code) => hasCode(error, code));

/** @type {(error: unknown) => string} */
export const getErrorMessage = (error) => (error instanceof Error ? error.message : String(error));

// Unlike a cookie, it is never sent on another site's behalf, nor to another port.
export const tokenStorage = {
  get: () => sessionStorage.getItem(TOKEN_KEY),
  set: (/** @type {string} */ value) => sessionStorage.setItem(TOKEN_KEY, value),
};

/**
 * @template {keyof Responses} Method
 * @param {Method} method
 * @param {object} request
 * @param {AbortSignal} [signal]
 * @returns {Promise<Responses[Method]>}
 */
export async function callApi(method, request, signal) {
  const headers = new Headers({'Content-Type': 'application/json'});
  if (tokenStorage.get()) headers.set('Authorization', `Bearer ${tokenStorage.get()}`);
  const timeout = AbortSignal.timeout(SHORT_TIMEOUT_METHODS.has(method) ? SHORT_TIMEOUT_MS : LONG_TIMEOUT_MS);
  let response, text;
  try {
    // Relative, so that a proxy may serve the viewer under any path.
    response = await fetch(`api/${method}`, {
      method: 'POST',
      headers,
      body: JSON.stringify(request),
      signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
    });
    text = await response.text();
  } catch {
    signal?.throwIfAborted();
    throw new CallError(Code.UNAVAILABLE, 'the server does not answer');
  }
  signal?.throwIfAborted();
  if (response.headers.get('Content-Type') !== 'application/json') {
    const reason = response.status === 403 ? text.slice(0, 300).trim() : `HTTP ${response.status}`;
    throw new CallError(Code.UNAVAILABLE, reason);
  }
  const body = JSON.parse(text);
  if (!response.ok) throw new CallError(body.code, body.message);
  return body;
}

export function decodeBase64(base64 = '') {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}
