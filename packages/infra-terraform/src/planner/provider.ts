import { defineProvider, flag, type FlagsOf } from '@pentad/shared-runtime';
import { CROSS_NAMESPACE_FLAGS, provider } from '../provider.ts';

export const PLANNER_COMMAND = 'branch-planner';

/** A second program in the same bundle, with its own flags and Lease. The chart has its Deployment and its rights. */
export const plannerProvider = defineProvider({
  ...provider,
  name: `${provider.name} ${PLANNER_COMMAND}`,
  description: 'Plans pull requests, and posts each plan as a comment',
  leaseName: 'branch-planner.contrib.fluxcd.io',
  fieldManager: PLANNER_COMMAND,
  flagDefaults: { ...provider.flagDefaults, 'graceful-shutdown-timeout': '20s' },
  flags: {
    ...CROSS_NAMESPACE_FLAGS,
    'polling-configmap': flag.string('branch-planner', 'The ConfigMap of its settings, as name or namespace/name.'),
    'polling-interval': flag.duration('30s', 'Time between two looks at a Git host.'),
    'branch-polling-interval': flag.duration(
      '0s',
      "The interval of a pull request's source. 0 means the polling interval.",
    ),
    'allowed-namespaces': flag.list('Plans only objects in these namespaces. All by default.'),
  },
});

export type PlannerFlags = FlagsOf<typeof plannerProvider>;
