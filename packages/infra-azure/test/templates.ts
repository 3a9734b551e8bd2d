import { expect } from '@jest/globals';
import { Cluster } from '@pentad/shared-runtime';
import { parseAllDocuments } from 'yaml';
import { AzureCluster, AzureMachine } from '../src/api/resources.ts';
import { cluster, machine } from './world.ts';

/** Fills in clusterctl's variables, the innermost first. */
export function render(text, variables) {
  const filled = text.replace(/\$\{(\w+)(?::[=-]([^${}]*))?\}/g, (_, name, fallback) => {
    expect([name, variables[name] ?? fallback]).toEqual([name, expect.anything()]);
    return variables[name] ?? fallback;
  });
  return filled === text ? parseAllDocuments(text).map((document) => document.toJS()) : render(filled, variables);
}

/** Applies a template's Azure objects, with one Machine for each machine template, as core would make them. */
export async function bringUp(world, objects) {
  const ours = objects.filter(({ kind }) => kind.startsWith('Azure'));
  for (const { metadata } of ours) delete metadata.namespace;
  await world.apply(ours, cluster()[1]);
  await world.ready(AzureCluster);
  for (const { metadata, spec } of ours.filter(({ kind }) => kind === 'AzureMachineTemplate')) {
    await world.apply(
      machine(metadata.name, spec.template.spec, { controlPlane: metadata.name.endsWith('control-plane') }),
    );
    await world.ready(AzureMachine, metadata.name);
  }
}

export async function takeDown(world) {
  await world.remove(Cluster);
  expect(world.names()).toEqual([]);
}
