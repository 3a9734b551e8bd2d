import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { run } from '@pentad/sandbox';
import { isJsonObject, isList, type JsonObject } from '@pentad/shared-runtime/data';
import { condaProgram } from './conda-program.ts';

/** With .NET it takes 750 MB, so only its own test asks for it. */
const { prefix: PREFIX, install } = condaProgram('bicep', '0.29.47');
export const installBicep = install;

/** One PUT to Azure Resource Manager. */
export interface Write {
  id: string;
  apiVersion: string;
  body: JsonObject;
}

function literal(value: unknown): string {
  if (isList(value)) return `[\n${value.map((item) => `${literal(item)}\n`).join('')}]`;
  if (isJsonObject(value)) {
    return `{\n${Object.entries(value)
      .map(([key, item]) => `${literal(key)}: ${literal(item)}\n`)
      .join('')}}`;
  }
  if (typeof value !== 'string') return JSON.stringify(value);
  return `'${value
    .replaceAll(/[\\'$]/g, '\\$&')
    .replaceAll('\n', '\\n')
    .replaceAll('\r', '\\r')}'`;
}

const isGroup = ({ id }: Write): boolean => !/\/providers\//i.test(id);

function declaration(write: Write, index: number): string {
  const [provider = '', ...steps] = isGroup(write)
    ? ['Microsoft.Resources', 'resourceGroups', '']
    : write.id.replace(/.*\/providers\//i, '').split('/');
  const types = steps.filter((_, position) => position % 2 === 0);
  // Bicep refuses two resources of one name, and an update repeats one.
  // It also checks the length: a role assignment's is 36, and an agent pool's at most 12.
  const length = types.includes('agentPools') ? 5 : 36;
  const name = types.map(() => String(index).padStart(length, 'n')).join('/');
  return `resource r${index} '${[provider, ...types].join('/')}@${write.apiVersion}' = ${literal({ ...write.body, name })}\n`;
}

/** What Bicep, whose types come from Azure's REST specifications, has against these bodies. It stays offline. */
export async function bicepFindings(writes: readonly Write[], directory: string): Promise<string[]> {
  const findings: string[] = [];
  for (const [scope, some] of Map.groupBy(writes, (write) => (isGroup(write) ? 'subscription' : 'resourceGroup'))) {
    const file = path.join(directory, `${scope}.bicep`);
    await writeFile(file, `targetScope = '${scope}'\n${some.map(declaration).join('')}`);
    const dotnet = {
      DOTNET_ROOT: path.join(PREFIX, 'lib/dotnet'),
      DOTNET_ROLL_FORWARD: 'Major',
      DOTNET_CLI_TELEMETRY_OPTOUT: '1',
      DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: '1',
    };
    const env = { ...dotnet, CONDA_PREFIX: PREFIX, HOME: directory };
    const { code, stderr } = await run(path.join(PREFIX, 'bin/bicep'), ['build', '--no-restore', file], { env });
    const lines = stderr.split('\n').filter((line) => /\bBCP\d+/.test(line));
    if (code !== 0 && lines.length === 0) throw new Error(`bicep failed:\n${stderr}`);
    findings.push(...lines);
  }
  return findings;
}
