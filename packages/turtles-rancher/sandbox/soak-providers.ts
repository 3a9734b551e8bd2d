import { randomUUID } from 'node:crypto';
import { ConfigMap, isConditionTrue, READY, Secret, type ObjectRef } from '@pentad/shared-runtime';
import { formatYamlDocuments } from '@pentad/shared-runtime/data';
import type { SoakContext, Workload } from '@pentad/soak';
import { CAPIProvider } from '../src/api/capi-provider.ts';
import { PROVIDER_LABEL, RELEASE_VERSION_LABEL } from '../src/api/names.ts';
import { CORE_NAME } from '../src/api/provider-types.ts';
import { ClusterRole } from '../src/render/kinds.ts';

const VERSIONS = ['v1.0.0', 'v1.0.1', 'v1.0.2'];
const PREFIX = 'soak-provider-';

/** One role that every version has, one that only this version has, and a Secret with a variable. */
function componentsOf(version: string): string {
  const roles = ['all', version].map((suffix) => ({
    apiVersion: ClusterRole.apiVersion,
    kind: ClusterRole.kind,
    metadata: { name: `${PREFIX}\${NAME}-${suffix}` },
  }));
  const login = { metadata: { name: '${NAME}-login' }, stringData: { password: '${PASSWORD}' } };
  return formatYamlDocuments([...roles, { apiVersion: 'v1', kind: 'Secret', ...login }]);
}

/** CAPIProviders that move between versions, and whose roles are deleted behind their backs. */
export async function providers(context: SoakContext): Promise<Omit<Workload, 'capacity' | 'kinds'>> {
  const { sandbox, namespace, random } = context;
  const { client } = sandbox;
  const ref = (name: string): ObjectRef => ({ namespace, name });
  const versions = new Map<string, string>();
  const password = randomUUID();
  const metadata = 'releaseSeries: [{major: 1, minor: 0, contract: v1beta2}]';
  for (const version of VERSIONS) {
    const labels = { release: 'soak', [RELEASE_VERSION_LABEL]: version };
    const data = { metadata, components: componentsOf(version) };
    await client.create(ConfigMap, { metadata: { ...ref(version), labels }, data });
  }
  const create = async (name: string): Promise<void> => {
    const version = random.pick(VERSIONS);
    versions.set(name, version);
    await client.create(Secret, { metadata: ref(name), stringData: { NAME: name, PASSWORD: password } });
    const fetchConfig = { selector: { matchLabels: { release: 'soak' } } };
    const spec = { type: name === CORE_NAME ? 'core' : 'addon', version, fetchConfig };
    await client.create(CAPIProvider, { metadata: ref(name), spec });
  };
  const deleteRole = (name: string): Promise<unknown> => client.delete(ClusterRole, { name: `${PREFIX}${name}-all` });
  await create(CORE_NAME);

  return {
    create,
    async change(unit) {
      if (random.below(2) === 0) return deleteRole(unit);
      const version = random.pick(VERSIONS);
      versions.set(unit, version);
      return client.patch(CAPIProvider, ref(unit), { spec: { version } });
    },
    remove: (unit) => (versions.delete(unit), client.delete(CAPIProvider, ref(unit))),
    secrets: () => [password],
    checks: [
      {
        name: "every provider is Ready with its version's roles, and no other role is left",
        async problems() {
          const wanted = [...versions].flatMap(([name, version]) => [
            `${name} ${version} true`,
            ...['all', version].map((suffix) => `${PREFIX}${name}-${suffix}`),
          ]);
          const labels = { matchExpressions: [{ key: PROVIDER_LABEL, operator: 'Exists' }] };
          const roles = (await client.list(ClusterRole, { labels })).map((role) => role.metadata.name);
          const states = (await client.list(CAPIProvider, { namespace })).map(({ metadata: { name }, status }) =>
            [name, status?.installedVersion, isConditionTrue(status?.conditions, READY)].join(' '),
          );
          const present = [...states, ...roles.filter((name) => name.startsWith(PREFIX))];
          return [...new Set(wanted).symmetricDifference(new Set(present))];
        },
        sabotage: () => deleteRole(CORE_NAME),
      },
      {
        name: "the providers' sources are untouched",
        async problems() {
          const found = await Promise.all(VERSIONS.map((version) => client.find(ConfigMap, ref(version))));
          return VERSIONS.filter((version, index) => found[index]?.data?.components !== componentsOf(version));
        },
        sabotage: () => client.delete(ConfigMap, ref(random.pick(VERSIONS))),
      },
    ],
  };
}
