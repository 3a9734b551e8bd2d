import {
  allow,
  allowReconciling,
  conditionsSchema,
  defineProvider,
  defineResource,
  int64,
  READ,
  Secret,
  type ObjectOf,
} from '@pentad/shared-runtime';
import * as z from 'zod';

export const Widget = defineResource({
  group: 'bench.example.com',
  version: 'v1',
  kind: 'Widget',
  plural: 'widgets',
  description: 'Asks for a Secret that holds its value.',
  spec: z.object({ value: z.string() }),
  status: z.object({ observedGeneration: int64().optional(), conditions: conditionsSchema.optional() }),
});
export type Widget = ObjectOf<typeof Widget>;

export const provider = defineProvider({
  name: 'twin',
  version: '0.0.0',
  description: 'The controller that the benchmark also has in Go.',
  leaseName: 'twin',
  clusterctl: { type: 'AddonProvider', name: 'twin', contract: 'v1beta2' },
  install: { namespace: 'twin', prefix: 'twin', deployment: 'twin', serviceAccount: 'twin', selector: { app: 'twin' } },
  resources: [Widget],
  rules: [...allowReconciling(Widget), allow(Secret, [...READ, 'create', 'update'])],
});
