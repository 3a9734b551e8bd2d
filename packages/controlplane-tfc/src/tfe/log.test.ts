import { expect, test } from '@jest/globals';
import { errorIn } from './log.ts';

test('a plain log gives its error, without colours, source lines or values', () => {
  const log =
    '\x02Planning\n\x1b[31m╷\x1b[0m\n│ Error: Bad thing\n│\n│   on main.tf line 3:\n│    3:   a = "b"\n│     │ var.a is "x"\n│ It broke.\n╵\n\x03';
  expect(errorIn(log, [])).toBe('Error: Bad thing on main.tf line 3: It broke.');
});

test('a structured log gives its diagnostics, without secrets or the paths of URLs', () => {
  const records = [
    { '@level': 'info', '@message': 'Plan: 1 to add' },
    {
      '@level': 'error',
      '@message': 'Error: Refused',
      diagnostic: { detail: 'key "s3\\"cret" at https://u:p@host/v1/ticket?sig=1' },
    },
  ];
  const log = records.map((record) => JSON.stringify(record)).join('\n');
  expect(errorIn(log, ['s3"cret'])).toBe('Error: Refused key "(sensitive)" at https://host');
});

test('control characters go only from the ends of a line, however many it has', () => {
  expect(errorIn(`\x02Error: a${'\t'.repeat(1_000_000)}b\x03\x03`, [])).toBe('Error: a b');
});
