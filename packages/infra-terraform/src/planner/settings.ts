import { isDeleting, parseBoolean, parseWith, type ObjectRef } from '@pentad/shared-runtime';
import { parseYamlDocuments } from '@pentad/shared-runtime/data';
import * as z from 'zod';
import type { Terraform } from '../api/resources.ts';
import { HOST_TYPES } from '../git-hosts/repository.ts';

const DEFAULT_SECRET = 'branch-planner-token';
/** Over 1,000 entries, and little enough to parse on the thread that renews the Lease. */
const YAML_LIMITS = { maxTokens: 25_000 };

const yamlList = <T>(key: string, item: z.ZodType<T>): z.ZodType<T[] | undefined> =>
  z.preprocess(
    (text) => (typeof text === 'string' ? (parseYamlDocuments(text, `the key ${key}`, YAML_LIMITS)[0] ?? []) : text),
    z.array(item).optional(),
  );

const hostSchema = z.strictObject({
  host: z.string().toLowerCase(),
  type: z.enum(HOST_TYPES),
  apiUrl: z.url({ protocol: /^https?$/ }).optional(),
  secretName: z.string().optional(),
});
const resourceSchema = z.strictObject({ namespace: z.string().nullish(), name: z.coerce.string().optional() });
const word = z.string().trim();

const dataSchema = z.object({
  secretName: word.default(''),
  secretNamespace: word.default(''),
  resources: yamlList('resources', resourceSchema),
  hosts: yamlList('hosts', hostSchema),
  comments: word.pipe(z.enum(['auto', 'plan', 'summary'])).default('auto'),
  skipDrafts: word.transform(parseBoolean).default(false),
  serviceAccountName: word.optional(),
});

export interface Settings {
  secret: ObjectRef;
  resources: { namespace: string; name?: string }[];
  hosts: z.output<typeof hostSchema>[];
  comments: 'auto' | 'plan' | 'summary';
  skipDrafts: boolean;
  serviceAccountName?: string;
}

/** Reads the planner's ConfigMap. With none, it plans all of its own namespace. */
export function parseSettings(data: Record<string, string> | undefined, ownNamespace: string): Settings {
  const { secretName, secretNamespace, resources, hosts = [], ...rest } = parseWith(dataSchema, data ?? {}, 'its data');
  const orOwn = (namespace: string | null | undefined): string => (namespace ?? '') || ownNamespace;
  return {
    ...rest,
    hosts,
    secret: { namespace: orOwn(secretNamespace), name: secretName || DEFAULT_SECRET },
    resources: (resources ?? (data ? [] : [{}])).map((each) => ({ ...each, namespace: orOwn(each.namespace) })),
  };
}

export function isPlanned(object: Terraform, { resources }: Settings): boolean {
  const { namespace, name } = object.metadata;
  const isListed = resources.some((each) => each.namespace === namespace && (!each.name || each.name === name));
  return isListed && object.spec.sourceRef.kind === 'GitRepository' && !isDeleting(object);
}
