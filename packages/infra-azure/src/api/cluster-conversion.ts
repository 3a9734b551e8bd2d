import type { Conversion, KubeObject, WebhookVersion } from '@pentad/shared-runtime';
import { contractLabels } from '@pentad/shared-runtime/cluster-api';
import type * as z from 'zod';
import { listedStatusSchema, type clusterStatusSchema } from './cluster-spec.ts';

type Stored = KubeObject & { status?: z.output<typeof clusterStatusSchema> };
type Listed = KubeObject & { status?: z.output<typeof listedStatusSchema> };

const conversion: Conversion<Listed, Stored> = {
  toHub({ status, ...rest }) {
    const entries = status?.failureDomains?.map(({ name, ...domain }) => [name, domain] as const);
    return { ...rest, status: status && { ...status, failureDomains: entries && Object.fromEntries(entries) } };
  },
  fromHub({ status, ...rest }) {
    const domains = status?.failureDomains;
    const list =
      domains &&
      Object.keys(domains)
        .sort()
        .map((name) => ({ name, ...domains[name] }));
    return { ...rest, status: status && { ...status, failureDomains: list } };
  },
};

/**
 * v1beta1 with `status.failureDomains` as a list, for Cluster API alone. It is never stored, and its name ranks below
 * v1beta1, so that kubectl, backups and the garbage collector stay there.
 */
export const LIST_VERSION: WebhookVersion = {
  version: 'v1alpha5',
  labels: contractLabels({ v1beta2: 'v1alpha5' }),
  status: listedStatusSchema.describe('How far it has come.'),
  conversion,
};
