import path from 'node:path';
import { createHeld, LOOPBACK, type LargestInput } from '@pentad/sandbox';
import { findCondition, READY, Secret } from '@pentad/shared-runtime';
import { Cluster } from '@pentad/shared-runtime/cluster-api';
import { MIB } from '@pentad/shared-runtime/data';
import type { TfcSimulator } from '@pentad/simulator-tfc';
import { TFCManagedControlPlane } from '../src/api/resources.ts';
import type { Variable } from '../src/api/workspace.ts';
import { MODULES } from './example.ts';
import type { TfcServices } from './setup.ts';

type Input = LargestInput<TfcServices>;

interface Case {
  name: string;
  variables?: Variable[];
  /** What the service answers for the workspace. */
  reply?: string;
  /** The log of the failed run, and the text of the key `text` in the Secret `<name>-0`. */
  failure?: { log: string; secret: string };
  copies?: number;
}

const WORKERS = 10;
const many = (make: (name: string) => Variable): Variable[] => Array.from({ length: 1000 }, (_, at) => make(`v${at}`));
const nested = (depth: number, leaf: unknown): unknown => (depth === 0 ? leaf : [nested(depth - 1, leaf)]);

/** Gives the first run that fails this log. */
function injectLog(simulator: TfcSimulator, log: string): void {
  const url = `https://${LOOPBACK}:${simulator.ports[1] ?? ''}/v1/object/largest`;
  const plan = { data: { id: 'plan', attributes: { status: 'errored', 'log-read-url': url } } };
  simulator.inject('GET /plans/:id', { status: 200, body: JSON.stringify(plan) });
  simulator.inject((request) => request.path.endsWith('/largest'), { status: 200, body: log });
}

/** Each has been dealt with once its run has failed. */
function controlPlanes(title: string, { name: stem, variables, reply, failure, copies = 1 }: Case): Input {
  return {
    title,
    async prepare({ sandbox: { client }, namespace, services: { simulator } }) {
      const refs = Array.from({ length: copies }, (_, at) => ({ namespace, name: `${stem}-${at}` }));
      for (const metadata of refs) {
        const { name } = metadata;
        // The run fails before its plan, since the CLI itself would take minutes over these inputs.
        simulator.addWorkspace(name, { checks: { tasks: { pre_plan: 'fail' } } });
        if (failure) injectLog(simulator, failure.log);
        if (reply) {
          simulator.inject((request) => request.path.endsWith(`/workspaces/${name}`), { status: 200, body: reply });
        }
        await client.create(Secret, {
          metadata,
          stringData: { token: simulator.addToken('user'), text: failure?.secret ?? '' },
        });
        await client.create(TFCManagedControlPlane, {
          metadata,
          spec: {
            organization: simulator.organization,
            workspace: name,
            token: { secretKeyRef: { name, key: 'token' } },
            module: { source: path.join(MODULES, 'local-cluster') },
            version: '1.33',
            autoApply: true,
            variables,
          },
        });
        const controlPlaneRef = { apiGroup: TFCManagedControlPlane.group, kind: TFCManagedControlPlane.kind, name };
        await createHeld(client, Cluster, { metadata, spec: { controlPlaneRef } });
      }
      return async () => {
        const objects = await Promise.all(refs.map((ref) => client.get(TFCManagedControlPlane, ref)));
        return objects.every(({ status }) => findCondition(status?.conditions, READY)?.reason === 'RunErrored');
      };
    },
  };
}

export const largestInputs: Input[] = [
  controlPlanes('1,000 variables, each 32 deep, with 1 MB of text to escape', {
    name: 'literal',
    variables: many((name) => ({ name, value: nested(31, '${'.repeat(500)) })),
  }),
  controlPlanes('A variable of 50,000 values, 32 deep', {
    name: 'dense',
    variables: [{ name: 'dense', value: nested(31, Array<number>(49_900).fill(1)) }],
  }),
  controlPlanes('1,000 variables of the workspace', {
    name: 'passed',
    variables: many((name) => ({ name })),
  }),
  controlPlanes('A log of 64 MiB, and 1 MB of lines to keep out of it', {
    name: 'log',
    variables: [{ name: 'secret', valueFrom: { secretKeyRef: { name: 'log-0', key: 'text' } } }],
    failure: {
      log: 'Error: line after line\n'.repeat((64 * MIB) / 23),
      secret: Array.from({ length: 80_000 }, (_, at) => `line ${at}\n`).join(''),
    },
  }),
  controlPlanes('The largest reply, to every worker at once', {
    name: 'reply',
    reply: `{"items":[${'{},'.repeat(199_000)}{}],"text":"${'x'.repeat(3 * MIB)}"}`,
    copies: WORKERS,
  }),
];
