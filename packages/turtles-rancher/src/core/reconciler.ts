import {
  describeIssues,
  isDeleting,
  keyOf,
  Namespace,
  SetupError,
  watch,
  type KubeObject,
  type Manager,
  type Reconciler,
} from '@pentad/shared-runtime';
import { createMergePatch, isJsonObject, tryParseJson } from '@pentad/shared-runtime/data';
import * as z from 'zod';
import { CAPIProvider, specSchema } from '../api/capi-provider.ts';
import { GROUP } from '../api/names.ts';
import { CORE_NAME, isCore } from '../api/provider-types.ts';

/** The settings that were last written to the CAPIProvider, so that only a change of the flag changes it again. */
const SETTINGS_ANNOTATION = `${GROUP}/core-settings`;

const settingsSchema = z.object({ namespace: z.string().min(1), spec: specSchema.partial({ type: true }) });

/**
 * Creates the core CAPIProvider if there is none, and never deletes it. A chart cannot do that: Helm would delete core
 * with its release, or as a hook on each upgrade.
 */
export function coreReconciler(
  manager: Manager,
  { flag, home }: { flag: string; home: string },
): Reconciler<KubeObject> {
  const { data: settings, error } = settingsSchema.safeParse(tryParseJson(flag));
  if (!settings)
    throw new SetupError(`--core-provider must be JSON with a namespace and a spec: ${describeIssues(error)}`);
  const providers = manager.informer(CAPIProvider, { namespace: '' });
  return {
    name: 'core-provider',
    for: manager.metadataInformer(Namespace),
    ignore: ({ metadata }) => metadata.name !== home,
    watches: [watch(providers, (provider) => (isCore(provider) ? [{ name: home }] : []))],
    watchFilter: false,
    async reconcile({ client }) {
      const { namespace, spec } = settings;
      const core = providers.list().find(isCore);
      const annotations = { [SETTINGS_ANNOTATION]: JSON.stringify(spec) };
      if (!core) {
        if (!(await client.find(Namespace, { name: namespace })))
          await client.create(Namespace, { metadata: { name: namespace } });
        const metadata = { namespace, name: CORE_NAME, annotations };
        await client.create(CAPIProvider, { metadata, spec: { ...spec, type: 'core' } });
        return;
      }
      const written = core.metadata.annotations?.[SETTINGS_ANNOTATION];
      const isMeant = keyOf(core.metadata) === keyOf({ namespace, name: CORE_NAME });
      if (!isMeant || isDeleting(core) || written === annotations[SETTINGS_ANNOTATION]) return;
      const before = tryParseJson(written ?? '');
      const patch = createMergePatch(isJsonObject(before) ? before : {}, spec);
      // A provider has one source.
      const source = spec.fetchConfig && { fetchConfig: { url: null, selector: null, oci: null, ...spec.fetchConfig } };
      await client.patch(CAPIProvider, core.metadata, { metadata: { annotations }, spec: { ...patch, ...source } });
    },
  };
}
