import { expect, test } from '@jest/globals';
import { useSandbox } from '@pentad/sandbox/testing';
import * as z from 'zod';
import { CustomResourceDefinition } from '../src/api/builtin.ts';
import { crdOf } from '../src/api/crd.ts';
import { defineResource } from '../src/api/resource.ts';
import { commonFindings } from '../src/preflight/common-findings.ts';
import { formatFindings, sortFindings } from '../src/preflight/finding.ts';
import { Survey } from '../src/preflight/survey.ts';

const names = { group: 'preflight.example.com', kind: 'Crate', plural: 'crates', description: 'A crate.' };
const theirSpec = z.object({ size: z.int(), slots: z.array(z.object({ id: z.int(), colour: z.string() })).optional() });
const Theirs = defineResource({
  ...names,
  version: 'v2',
  spec: theirSpec,
  olderVersions: [{ version: 'v1', spec: theirSpec }],
});
const ourSpec = z.object({ size: z.int().min(1), slots: z.array(z.object({ id: z.int() })).optional() });
const Ours = defineResource({
  ...names,
  version: 'v3',
  spec: ourSpec,
  olderVersions: [{ version: 'v2', spec: ourSpec }],
});
const Absent = defineResource({ ...names, kind: 'Barrel', plural: 'barrels', version: 'v1', spec: ourSpec });

const sandbox = await useSandbox({ crds: [crdOf(Theirs)] });

test("objects are read under the predecessor's CRD, and what ours would lose is a blocker", async () => {
  const namespace = await sandbox.namespace();
  const specs = { plain: { size: 1 }, empty: { size: 0 }, rich: { size: 1, slots: [{ id: 1, colour: 'red' }] } };
  for (const [name, spec] of Object.entries(specs))
    await sandbox.client.create(Theirs, { metadata: { namespace, name }, spec });
  const crd = { name: 'crates.preflight.example.com', subresource: 'status' };
  await sandbox.client.patch(CustomResourceDefinition, crd, { status: { storedVersions: ['v1', 'v2'] } });

  const survey = new Survey(sandbox.client, namespace);
  const findings = await Array.fromAsync(commonFindings(survey, { resources: [Ours, Absent], rules: [] }));
  expect(formatFindings(sortFindings(findings)).split('\n')).toEqual(
    [
      /^LEVEL +KIND +NAMESPACE +NAME +FINDING$/,
      /^blocker +Crate .* rich +This provider has no field spec\.slots\[0\]\.colour/,
      /^blocker +CustomResourceDefinition +- .*stored as v1/,
      /^hazard +Crate .* empty .*spec\.size/,
      /^change +CustomResourceDefinition .*v1 will no longer be served/,
      /^takeover +Crate .* plain /,
      /^takeover +Crate .* rich /,
      /^$/,
      /^blocker: 2, hazard: 1, ignored: 0, change: 1, takeover: 2$/,
      /^$/,
    ].map((line) => expect.stringMatching(line)),
  );
  expect((await survey.objects(Ours)).map(({ apiVersion }) => apiVersion)).toEqual([Ours.apiVersion, Ours.apiVersion]);
});
