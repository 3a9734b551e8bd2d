import type { Finding } from '@pentad/shared-runtime';
import { eventually } from '@pentad/shared-runtime/testing';
import { run } from '../process/child.ts';
import { QUICK_NODE } from '../process/quick-node.ts';
import type { Sandbox } from '../sandbox.ts';

export interface PreflightResult {
  code: number | null;
  /** Each finding as `level Kind name: message`. */
  lines: string[];
}

/** Runs a provider's `preflight` on a namespace, with every right, and throws if the audit log shows a write. */
export async function runPreflight(sandbox: Sandbox, provider: string, namespace: string): Promise<PreflightResult> {
  const name = `preflight-${namespace}`;
  const account = { kind: 'ServiceAccount', name, namespace };
  const rbac = 'rbac.authorization.k8s.io';
  await sandbox.apply([
    { apiVersion: 'v1', kind: account.kind, metadata: { name, namespace } },
    {
      apiVersion: `${rbac}/v1`,
      kind: 'ClusterRoleBinding',
      metadata: { name },
      roleRef: { apiGroup: rbac, kind: 'ClusterRole', name: 'cluster-admin' },
      subjects: [account],
    },
  ]);
  const kubeconfig = sandbox.writeKubeconfig({ token: await sandbox.serviceAccountToken(account) });
  const args = ['preflight', `--kubeconfig=${kubeconfig}`, `--namespace=${namespace}`, '--output=json'];
  const { code, stdout, stderr } = await run(QUICK_NODE, [sandbox.bundle(provider), ...args]);
  if (stdout === '') throw new Error(`preflight failed: ${stderr}`);

  const user = `system:serviceaccount:${namespace}:${name}`;
  await eventually(async () => (await sandbox.audit.requests({ user })).length > 0);
  const writes = await sandbox.audit.writes({ user });
  if (writes.length > 0) throw new Error(`preflight wrote: ${JSON.stringify(writes)}`);
  const findings = JSON.parse(stdout) as Finding[];
  return { code, lines: findings.map(({ level, kind, name, message }) => `${level} ${kind} ${name}: ${message}`) };
}
