import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { parse } from 'yaml';
import { substituteText, variablesOf } from './substitution.ts';

const cluster = { metadata: { name: 'c', namespace: 'n' }, spec: { controlPlaneEndpoint: { host: 'h', port: 1 } } };
const machine = (annotations) => ({
  metadata: { name: 'm', labels: { 'example.com/rack': 'r7' }, annotations },
  spec: { failureDomain: '2', bootstrap: {} },
});
const fill = (text, owner = machine()) => substituteText(text, variablesOf({ cluster, owner }), 'patch');

test('values of the machine and the cluster are filled in, and other templates are left alone', () => {
  expect(fill('{{machine.name}}.{{ cluster.name }} {{ machine.labels.example.com/rack }}')).toBe('m.c r7');
  expect(fill('{{ $labels.instance }} {{ .Name }} ${HOME}')).toBe('{{ $labels.instance }} {{ .Name }} ${HOME}');
});

test('a name with no value is an error that suggests the right one', () => {
  expect(() => fill('{{ machine.nmae }}')).toThrow('patch: machine.nmae has no value; did you mean machine.name?');
  const pool = { metadata: { name: 'p' }, spec: { template: { spec: {} } } };
  expect(() => fill('{{ machine.name }}', pool)).toThrow('machine.name has no value');
});

test('a value arrives as the same text, or is refused', () => {
  const unit = fc.constantFrom(...'ab1:#-\'"{}[],&*!|> \n$=/.');
  let accepted = 0;
  fc.assert(
    fc.property(fc.string({ unit, minLength: 1, maxLength: 4 }), fc.constantFrom('', '"', "'"), (value, quote) => {
      let text;
      try {
        text = fill(`key: ${quote}{{ machine.annotations.v }}${quote}`, machine({ v: value }));
      } catch (error) {
        return expect(error.message).toContain('could change the YAML');
      }
      accepted += 1;
      expect(parse(text, { schema: 'failsafe' })).toEqual({ key: value });
    }),
    { seed: 1, numRuns: 2000 },
  );
  expect(accepted).toBeGreaterThan(50);
});
