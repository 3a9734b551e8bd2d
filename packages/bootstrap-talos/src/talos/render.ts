import { isJsonObject, valueAt } from '@pentad/shared-runtime';
import { formatContract, isAtLeast } from './contract.ts';
import { adoptConfig, isMain, readConfig, type ConfigDocument, type Report } from './documents.ts';
import { TalosError, within } from './error.ts';
import { collectFacts, type ConfigFacts } from './facts.ts';
import type { GeneratedBase } from './generate/settings.ts';
import { generateDocuments, hasHostnameDocument, NEWEST_CONTRACT } from './generate/versions.ts';
import { hostnamePatch, settleHostname } from './hostname.ts';
import { LIMITS } from './limits.ts';
import { applyJsonPatch } from './patch/json-patch.ts';
import { applyPatchText, type PatchText } from './patch/patch-text.ts';
import { sizeChecker, toNode } from './yaml/read.ts';
import { writeYaml } from './yaml/write.ts';

export interface RenderRequest {
  base: GeneratedBase | { type: 'none'; data: string };
  configPatches?: readonly { op: string; path: string; value?: unknown }[];
  strategicPatches?: readonly PatchText[];
}

export interface RenderedConfig extends ConfigFacts {
  text: string;
  warnings: string[];
}

/** Generates or reads a config, then applies the JSON patch, each strategic patch and the hostname, in that order. */
export function renderMachineConfig({
  base,
  configPatches = [],
  strategicPatches = [],
}: RenderRequest): RenderedConfig {
  if (strategicPatches.length > LIMITS.patches) throw new TalosError(`there are more than ${LIMITS.patches} patches`);
  const origins = new Map<string, string>();
  const report: Report = (label, warning) => {
    if (!origins.has(warning) && origins.size < LIMITS.warnings) origins.set(warning, label);
  };
  const patches = [...strategicPatches];
  if (base.type !== 'none' && base.hostname && hasHostnameDocument(base.contract)) {
    patches.push(hostnamePatch(base.hostname));
  }

  let config = base.type === 'none' ? readConfig(base.data, 'data', report) : generate(base, report);
  const labelOf = (index: number): string => `configPatches[${index}]`;
  config = applyJsonPatch(config, { label: 'configPatches', operations: configPatches, labelOf }, report);
  for (const patch of patches) {
    config = applyPatchText(config, patch, report);
    checkSize(config, patch.label);
  }
  config = settleHostname(config, report);
  reportWorkerTaints(config, report);

  const bodies = config.map(({ body }) => body);
  const text = writeYaml(bodies);
  if (text === '') throw new TalosError('the patches delete every document');
  if (Buffer.byteLength(text) > LIMITS.bytes) throw new TalosError(`the config is larger than ${LIMITS.bytes} bytes`);
  return { text, warnings: [...origins].map(([warning, label]) => `${label}: ${warning}`), ...collectFacts(bodies) };
}

function generate(base: GeneratedBase, report: Report): ConfigDocument[] {
  const [wanted, newest] = [formatContract(base.contract), formatContract(NEWEST_CONTRACT)];
  if (!isAtLeast(NEWEST_CONTRACT, wanted)) {
    report('talosVersion', `${wanted} is newer than this provider knows, so the config has the layout of ${newest}`);
  }
  return adoptConfig(generateDocuments(base), report);
}

function checkSize(config: readonly ConfigDocument[], label: string): void {
  within(`${label}: the patched config`, () => {
    if (config.length > LIMITS.documents) throw new TalosError(`holds more than ${LIMITS.documents} documents`);
    config.map(({ body }) => toNode(body)).forEach(sizeChecker());
  });
}

function reportWorkerTaints(config: readonly ConfigDocument[], report: Report): void {
  const main = config.find(isMain)?.body;
  const type = valueAt(main, ['machine', 'type']);
  if (type !== 'worker' && type !== 'join') return;
  const taints = {
    'machine.nodeTaints': valueAt(main, ['machine', 'nodeTaints']),
    'KubeNodeConfig, taints': config.find(({ body }) => body.kind === 'KubeNodeConfig')?.body.taints,
  };
  for (const [label, value] of Object.entries(taints)) {
    if (!isJsonObject(value) || Object.keys(value).length === 0) continue;
    report(
      label,
      'Kubernetes does not let a worker change its own taints, and the failed update can hold back its node labels; ' +
        "set registerWithTaints in the kubelet's configuration instead",
    );
  }
}
