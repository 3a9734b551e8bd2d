const SLOW = {
  'packages/bootstrap-talos': ['program', 'resilience', 'takeover', 'talosctl/bootable'],
  'packages/controlplane-tfc': ['kills', 'resilience', 'safety', 'takeover'],
  'packages/infra-azure': [
    'aks',
    'identities',
    'machines',
    'operator',
    'pools',
    'restarts',
    'safety',
    'takeover',
    'upgrade',
  ],
  'packages/infra-terraform': [
    'cluster-api',
    'features',
    'planner',
    'plans',
    'program',
    'runner',
    'safety',
    'state',
    'takeover',
    'tfctl',
    'upgrade',
  ],
  'packages/shared-runtime': ['readme'],
  'packages/turtles-rancher': ['import', 'providers'],
  'tools/accidents': ['accidents'],
  'tools/manual': ['guides'],
  'tools/sandbox': ['lifetime'],
};

/** The files of `npm run test:slow`. With them, a plain `npm test` would take well over 10 minutes on 2 cores. */
export const SLOW_TESTS = Object.entries(SLOW).flatMap(([root, names]) =>
  names.map((name) => `${root}/test/${name}.test.ts`),
);
