import type { VirtualMachineExtension } from '@azure/arm-compute';
import { $delete, createOrUpdate, get } from '@azure/arm-compute/api/virtualMachineExtensions';
import type { ExtensionSpec } from '../api/machine-spec.ts';
import { idIn, parentOf } from '../arm/id.ts';
import { childCallsOf, type ResourceType, type Wanted } from '../engine/resource.ts';
import type { Site } from './site.ts';

export const Extension: ResourceType<VirtualMachineExtension> = {
  armType: 'Microsoft.Compute/virtualMachines/extensions',
  noun: 'VM extension',
  serviceName: 'vmextensions',
  condition: 'BootstrapSucceeded',
  lane: parentOf,
  ...childCallsOf<'compute', VirtualMachineExtension>('compute', { get, createOrUpdate, $delete }),
};

export interface ExtensionPlan {
  vm: string;
  spec: ExtensionSpec;
  /** Set if the spec was edited since it was last applied. Azure keeps it, and so shows that the edit has arrived. */
  edit?: string;
}

export function extension(site: Site, { vm, spec, edit }: ExtensionPlan): Wanted<VirtualMachineExtension> {
  const { name, publisher, version, settings, protectedSettings } = spec;
  const identity = { publisher, typePropertiesType: name, typeHandlerVersion: version, forceUpdateTag: edit };
  const create = (): VirtualMachineExtension => ({ location: site.location, ...identity, settings, protectedSettings });
  return {
    ...installedExtension(vm, name),
    create,
    // Azure never returns the protected settings, so a write cannot start from what it has.
    repair: create,
    update: (live) => (edit && live.forceUpdateTag !== edit ? create() : undefined),
  };
}

export function installedExtension(vm: string, name: string): Wanted<VirtualMachineExtension> {
  return { type: Extension, id: idIn(vm, Extension, name), needs: [vm], owns: () => true };
}

const SENTINEL = '/run/cluster-api/bootstrap-success.complete';

/** Succeeds once the bootstrap data has left its mark, and fails after five minutes without it. */
export function bootstrapExtension({ windows, arm64 }: { windows: boolean; arm64: boolean }): ExtensionSpec {
  const commandToExecute = windows
    ? `powershell.exe -Command "1..60 | % { if (Test-Path '${SENTINEL}') { exit 0 }; Start-Sleep 5 }; exit 1"`
    : `n=0; until [ -f ${SENTINEL} ]; do n=$((n+1)); [ $n -le 60 ] || exit 1; sleep 5; done`;
  return {
    name: `CAPZ.${windows ? 'Windows' : 'Linux'}.Bootstrapping`,
    publisher: 'Microsoft.Azure.ContainerUpstream',
    version: arm64 && !windows ? '1.1' : '1.0',
    protectedSettings: { commandToExecute },
  };
}
