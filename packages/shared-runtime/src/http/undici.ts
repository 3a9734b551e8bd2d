// eslint-disable-next-line @typescript-eslint/triple-slash-reference -- undici has no types for these files
/// <reference path="./undici-parts.d.ts" />

// undici's entry point also loads fetch, WebSocket, caches and mocks, which take 3 MiB in every process.
// These paths are not its public interface, so package.json names one version.
import api from 'undici/lib/api/index.js';
import Dispatcher from 'undici/lib/dispatcher/dispatcher.js';

// It would also give each dispatcher `request` and `connect`.
Object.assign(Dispatcher.prototype, api);

export { default as Agent } from 'undici/lib/dispatcher/agent.js';
export { default as Pool } from 'undici/lib/dispatcher/pool.js';
export { default as ProxyAgent } from 'undici/lib/dispatcher/proxy-agent.js';
