import { stringMap } from '@pentad/shared-runtime';
import { sha256 } from '@pentad/shared-runtime/data';
import type { ExtensionSpec } from '../api/machine-spec.ts';
import { EXTENSIONS_ANNOTATION } from '../api/names.ts';
import type { AzureMachine } from '../api/resources.ts';
import { readJson, writeRecord } from '../engine/annotations.ts';

/** The digest reaches Azure, so it is salted against guesses at the protected settings. */
function digestOf({ spec }: AzureMachine, extension: ExtensionSpec): string {
  const { publisher, version, settings = {}, protectedSettings = {} } = extension;
  const entries = [settings, protectedSettings].map((each) => Object.entries(each).sort());
  return sha256(JSON.stringify([spec.sshPublicKey, publisher, version, entries])).slice(0, 16);
}

function digestsOf(machine: AzureMachine): Record<string, string> {
  return Object.fromEntries((machine.spec.vmExtensions ?? []).map((each) => [each.name, digestOf(machine, each)]));
}

/** How a machine's extensions were edited since they were last applied. Those that we first see count as applied. */
export function extensionEdits(machine: AzureMachine): { changed: Map<string, string>; dropped: string[] } {
  const wanted = new Map(Object.entries(digestsOf(machine)));
  const applied = Object.entries(readJson(machine, EXTENSIONS_ANNOTATION, stringMap()) ?? {});
  const changed = applied.flatMap(([name, digest]) => {
    const now = wanted.get(name);
    return now && now !== digest ? [[name, now] as const] : [];
  });
  const names = new Set(wanted.keys().map((name) => name.toLowerCase()));
  return {
    changed: new Map(changed),
    dropped: applied.map(([name]) => name).filter((name) => !names.has(name.toLowerCase())),
  };
}

/** Notes the extensions that are new. Once all is `applied`, the record becomes the spec. */
export function recordExtensions(machine: AzureMachine, { applied }: { applied: boolean }): void {
  const before = applied ? {} : readJson(machine, EXTENSIONS_ANNOTATION, stringMap());
  writeRecord(machine, EXTENSIONS_ANNOTATION, { ...digestsOf(machine), ...before });
}
