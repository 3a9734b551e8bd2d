import { isJsonObject, MIB, valueAt, type JsonObject } from '@pentad/shared-runtime/data';
import { formatContract, isAtLeast } from './contract.ts';
import { correctDefaults } from './corrections.ts';
import { adoptConfig, isMain, readConfig, type ConfigDocument, type Report } from './documents.ts';
import { TalosError, within } from './error.ts';
import { collectFacts, type ConfigFacts } from './facts.ts';
import type { GeneratedBase } from './generate/settings.ts';
import { generateDocuments, hasHostnameDocument, NEWEST_CONTRACT } from './generate/versions.ts';
import { hostnamePatch, settleHostname } from './hostname.ts';
import { LIMITS } from './limits.ts';
import { topicsKeptOld } from './moves/choose.ts';
import { settleMoves } from './moves/settle.ts';
import { applyPatch, parsePatch, type ParsedPatch, type PatchText } from './patch/patch-text.ts';
import { requireKnownKinds, validateConfig, type Target } from './validate/validate.ts';
import { sizeChecker, toNode } from './yaml/read.ts';
import { writeYaml } from './yaml/write.ts';

export interface RenderRequest {
  base: GeneratedBase | { type: 'none'; data: string };
  configPatches?: readonly { op: string; path: string; value?: unknown }[];
  strategicPatches?: readonly PatchText[];
  /** Without it the patches are only applied, as by `talosctl machineconfig patch`, and the result may not boot. */
  target?: Target;
}

export interface RenderedConfig extends ConfigFacts {
  text: string;
  warnings: string[];
}

/** Generates or reads a config, then applies the JSON patch, each strategic patch and the hostname, in that order. */
export function renderMachineConfig(request: RenderRequest): RenderedConfig {
  const { base, target } = request;
  const origins = new Map<string, string>();
  const report: Report = (label, warning) => {
    if (!origins.has(warning) && origins.size < LIMITS.warnings) origins.set(warning, label);
  };
  const patches = parsePatches(request);
  const original = base.type === 'none' ? readConfig(base.data, 'data', report) : generate(base, patches, report);
  let config = settleHostname(applyPatches(original, patches, report), report);
  if (target) {
    requireKnownKinds(config, target);
    const settled = settleMoves(bodiesOf(config), bodiesOf(original), target.version);
    config = correctDefaults(settled ? adoptConfig(settled, report) : config, report);
    validateConfig(config, target);
  }
  reportWorkerTaints(config, report);

  const bodies = bodiesOf(config);
  const text = writeYaml(bodies);
  if (text === '') throw new TalosError('the patches delete every document');
  if (Buffer.byteLength(text) > LIMITS.bytes) throw new TalosError(`the config is larger than ${LIMITS.bytes} bytes`);
  return { text, warnings: [...origins].map(([warning, label]) => `${label}: ${warning}`), ...collectFacts(bodies) };
}

const bodiesOf = (config: readonly ConfigDocument[]): JsonObject[] => config.map(({ body }) => body);

function parsePatches({ base, configPatches = [], strategicPatches = [] }: RenderRequest): ParsedPatch[] {
  if (strategicPatches.length > LIMITS.patches) throw new TalosError(`there are more than ${LIMITS.patches} patches`);
  if (strategicPatches.reduce((sum, { text }) => sum + text.length, 0) > LIMITS.allPatchBytes) {
    throw new TalosError(`the patches together are larger than ${LIMITS.allPatchBytes / MIB} MiB`);
  }
  const texts = [...strategicPatches];
  if (base.type !== 'none' && base.hostname && hasHostnameDocument(base.contract))
    texts.push(hostnamePatch(base.hostname));
  const labelOf = (index: number): string => `configPatches[${index}]`;
  const countSize = sizeChecker(LIMITS.allPatchValues);
  return [
    { label: 'configPatches', operations: configPatches, labelOf },
    ...texts.map((text) => parsePatch(text, countSize)),
  ];
}

function generate(base: GeneratedBase, patches: readonly ParsedPatch[], report: Report): ConfigDocument[] {
  const [wanted, newest] = [formatContract(base.contract), formatContract(NEWEST_CONTRACT)];
  if (!isAtLeast(NEWEST_CONTRACT, wanted)) {
    report('talosVersion', `${wanted} is newer than this provider knows, so the config has the layout of ${newest}`);
  }
  return adoptConfig(generateDocuments(base, isAtLeast(base.contract, '1.14') ? topicsKeptOld(patches) : []), report);
}

function applyPatches(original: ConfigDocument[], patches: readonly ParsedPatch[], report: Report): ConfigDocument[] {
  let config = original;
  for (const [index, patch] of patches.entries()) {
    config = applyPatch(config, patch, report);
    if (config.length > LIMITS.documents)
      throw new TalosError(`${patch.label}: the patched config holds more than ${LIMITS.documents} documents`);
    // A strategic patch adds no more than it holds, and all of them together are bounded. Only a copy can multiply.
    if ('operations' in patch ? patch.operations.length === 0 : index < patches.length - 1) continue;
    within(`${patch.label}: the patched config`, () => config.map(({ body }) => toNode(body)).forEach(sizeChecker()));
  }
  return config;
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
