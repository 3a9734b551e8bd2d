import { expect, test } from '@jest/globals';
import { convert } from '@pentad/shared-runtime';
import fc from 'fast-check';
import { TalosConfig } from './resources.ts';
import { statusSchema, v1alpha3StatusSchema } from './status.ts';

const [OLD, NEW] = ['v1alpha3', 'v1beta1'].map((version) => `${TalosConfig.group}/${version}`);
const some = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true });
const filled = (fields) => some(fields).filter((value) => Object.keys(value).length > 0);
const text = fc.string({ minLength: 1 });
const base = { type: fc.constant('Ready'), status: fc.constantFrom('True', 'False'), lastTransitionTime: text };
const list = (fields) => fc.array(fc.record({ ...base, ...fields }, { noNullPrototype: true }), { maxLength: 2 });
const conditions = list({ reason: fc.constant('Because'), message: fc.string() });
const shared = { dataSecretName: text, observedGeneration: fc.nat(), talosConfig: fc.string() };
const legacy = { conditions: list({ severity: text }), failureReason: text, failureMessage: text };

const oldFields = { ...shared, ...legacy, ready: fc.boolean(), v1beta2Status: filled({ conditions }) };
const newFields = {
  ...shared,
  conditions,
  initialization: filled({ dataSecretCreated: fc.boolean() }),
  deprecated: filled({ v1beta: filled(legacy) }),
};

test.each([
  { from: OLD, to: NEW, fields: oldFields, own: v1alpha3StatusSchema, other: statusSchema },
  { from: NEW, to: OLD, fields: newFields, own: statusSchema, other: v1alpha3StatusSchema },
])('every field of $from survives a trip through $to', ({ from, to, fields, own, other }) => {
  expect(Object.keys(fields).sort()).toEqual(Object.keys(own.shape).sort());
  const spec = some({ generateType: fc.string(), configPatches: fc.array(some({ value: fc.json().map(JSON.parse) })) });
  const metadata = some({ name: text, annotations: some({ note: text }) });
  fc.assert(
    fc.property(metadata, some({ spec, status: some(fields) }), (metadata, body) => {
      const object = JSON.parse(JSON.stringify({ apiVersion: from, kind: 'TalosConfig', metadata, ...body }));
      const converted = convert(TalosConfig, object, to);
      // Parsing drops what the other version's schema lacks, as the API server does.
      const stored = { ...converted, status: converted.status && other.parse(converted.status) };
      expect(convert(TalosConfig, stored, from)).toEqual(object);
    }),
    { seed: 1, numRuns: 300 },
  );
});
