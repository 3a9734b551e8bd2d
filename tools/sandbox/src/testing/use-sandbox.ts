import { connect } from 'node:net';
import { json } from 'node:stream/consumers';
import { afterAll, afterEach, beforeEach } from '@jest/globals';
import { PrivateSandbox, type SandboxOptions } from '../private-sandbox.ts';
import { Sandbox, type Contents } from '../sandbox.ts';
import type { HostReply } from './host.ts';

/** Joins the control plane that the whole jest run shares. Await it at the top level of a test file. */
export async function useSandbox(contents: Contents = {}): Promise<Sandbox> {
  const port = Number(process.env.PENTAD_SANDBOX_PORT);
  if (!port) throw new Error("the shared sandbox needs the globalSetup of the workspace's jest.config.js");
  const host = connect({ port, host: '127.0.0.1', allowHalfOpen: true });
  host.end(JSON.stringify({ secret: process.env.PENTAD_SANDBOX_SECRET, contents }));
  const reply = (await json(host)) as HostReply;
  if ('error' in reply) throw new Error(`the shared sandbox did not start: ${reply.error}`);
  return stopWithTests(new Sandbox(reply.access, reply.providers));
}

/** Like `useSandbox`, with a control plane for this file alone. */
export async function usePrivateSandbox(options?: SandboxOptions): Promise<PrivateSandbox> {
  return stopWithTests(await PrivateSandbox.start(options));
}

/** What a test starts ends with it. Jest runs no hooks around a concurrent test, so what that starts ends with the file. */
export function stopWithTests<S extends Sandbox>(sandbox: S): S {
  let unwind: () => Promise<void>;
  beforeEach(() => void (unwind = sandbox.checkpoint()));
  afterEach(() => unwind());
  afterAll(() => sandbox.stop());
  return sandbox;
}
