import path from 'node:path';
import { formatted } from '@pentad/release';
import { crdOf, type Provider, type Resource } from '@pentad/shared-runtime';
import { isJsonObject, isList, valueAt, type JsonObject } from '@pentad/shared-runtime/data';
import type { Generated } from '../generated.ts';
import { ROOT } from '../workspace.js';

export interface Field {
  /** `spec.subnets[].name` */
  path: string;
  schema: JsonObject;
  required: boolean;
}

/** Every field of a resource's stored version, parents first. */
export function fieldsOf(resource: Resource): Field[] {
  const root = valueAt(crdOf(resource).spec.versions.at(-1), ['schema', 'openAPIV3Schema']);
  return fieldsIn(root, '').filter(({ path }) => /^(spec|status)\b/.test(path));
}

function fieldsIn(schema: unknown, prefix: string): Field[] {
  if (!isJsonObject(schema)) return [];
  if (schema.items) return fieldsIn(schema.items, `${prefix}[]`);
  if (schema.additionalProperties) return fieldsIn(schema.additionalProperties, `${prefix}.*`);
  return Object.entries(isJsonObject(schema.properties) ? schema.properties : {}).flatMap(([name, field]) => {
    const path = prefix ? `${prefix}.${name}` : name;
    const required = isList(schema.required) && schema.required.includes(name);
    return [{ path, schema: field as JsonObject, required }, ...fieldsIn(field, path)];
  });
}

export async function generateApiReference({ name, resources }: Provider): Promise<Generated> {
  const file = `packages/${name}/docs/api.md`;
  const sections = resources.map((resource) => {
    const { description, olderVersions = [] } = resource.definition;
    const also = olderVersions.map(({ version }) => `, also served as \`${version}\``).join('');
    // Conditions have the standard fields.
    const lines = fieldsOf(resource)
      .filter(({ path }) => !path.includes('conditions[]'))
      .map(lineFor);
    return `## ${resource.kind}\n\n\`${resource.apiVersion}\`${also}. ${description}\n\n${lines.join('\n')}\n`;
  });
  const head = `<!-- Generated from src/api by \`npm run generate\`. Do not edit. -->\n\n# The API of ${name}\n`;
  return { files: { [file]: await formatted(path.join(ROOT, file), [head, ...sections].join('\n')) } };
}

function lineFor({ path, schema, required }: Field): string {
  const code = (value: unknown): string => `\`${JSON.stringify(value)}\``;
  const traits = [
    isList(schema.enum) ? schema.enum.map(code).join(' or ') : typeOf(schema),
    required && 'required',
    schema.default !== undefined && `${code(schema.default)} by default`,
  ];
  const description = typeof schema.description === 'string' ? schema.description.replace(/[<*]/g, '\\$&') : '';
  return `- \`${path}\` (${traits.filter(Boolean).join(', ')}): ${description}`;
}

function typeOf({ type, items, additionalProperties, anyOf }: JsonObject): string {
  if (isJsonObject(items)) return `list of ${typeOf(items)}`;
  if (isJsonObject(additionalProperties)) return `map of ${typeOf(additionalProperties)}`;
  if (anyOf) return 'integer or string';
  return typeof type === 'string' ? type : 'any JSON';
}
