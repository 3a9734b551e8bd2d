import { createServer } from 'node:https';
import { setTimeout } from 'node:timers/promises';
import { listen, LOOPBACK, servingCertificate, type ServiceContext } from '@pentad/sandbox';
import { defineKind, type KubeObject } from '@pentad/shared-runtime';
import type { JsonObject } from '@pentad/shared-runtime/data';
import type { PodWorker } from './pod-worker.ts';

const Node = defineKind<KubeObject & { status?: JsonObject }>({
  apiVersion: 'v1',
  kind: 'Node',
  plural: 'nodes',
  namespaced: false,
});
const FOLLOW_MS = 100;

/** Registers a node whose one service is the logs that the API server fetches for `kubectl logs`. */
export async function serveLogs({ sandbox, defer }: ServiceContext, name: string, workers: PodWorker[]): Promise<void> {
  const { cert, key } = await servingCertificate();
  const server = createServer({ cert, key }, (request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? '', 'https://node.invalid');
    const worker = workers.findLast(({ pod: { metadata } }) =>
      pathname.startsWith(`/containerLogs/${metadata.namespace ?? ''}/${metadata.name}/`),
    );
    if (!worker) return void response.writeHead(404).end();
    const tail = searchParams.get('tailLines');
    const lines = worker.output.split(/(?<=\n)/);
    let sent = worker.output.length;
    response.write(lines.slice(tail === null ? 0 : Math.max(0, lines.length - Number(tail))).join(''));
    const ended = worker.ended.catch(() => undefined).then(() => true);
    const follow = async (): Promise<void> => {
      for (let isOver = searchParams.get('follow') !== 'true'; !isOver && !response.destroyed;) {
        isOver = await Promise.race([ended, setTimeout(FOLLOW_MS, false)]);
        response.write(worker.output.slice(sent));
        sent = worker.output.length;
      }
      response.end();
    };
    void follow();
  });
  const status = {
    addresses: [{ type: 'InternalIP', address: LOOPBACK }],
    daemonEndpoints: { kubeletEndpoint: { Port: await listen(server) } },
  };
  defer(() => server.close().closeAllConnections());
  await sandbox.client.apply(Node, { metadata: { name } });
  await sandbox.client.patch(Node, { name, subresource: 'status' }, { status });
}
