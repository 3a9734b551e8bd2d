import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { BRACES, renderTemplate } from '../template/render.ts';
import { Secrets } from './secrets.ts';

function knowing(values) {
  const secrets = new Secrets();
  for (const [key, value] of Object.entries(values)) secrets.add(value, key);
  return secrets;
}

test.each([
  [{ env: 'prod' }, '  # a.product_db will be created', undefined],
  [{ env: 'prod' }, '  # a.prod["prod"] will be created', '  # a.prod["prod"] will be created'],
  [{ env: 'prod' }, '      + name = "db-prod"', undefined],
  [{ env: 'prod' }, '      + name = "prod"', '      + name = "***"'],
  [{ mode: 'create' }, '  + create', undefined],
  [{ password: 'created' }, '  # a.b will be created', undefined],
  [{ password: 'postgres' }, '      + url = "pg://u:postgres@postgresql"', '      + url = "pg://u:***@postgresql"'],
  [{ name: 'orders_db' }, '  + resource "a" "orders_db" {', undefined],
  [{ name: 'orders_db' }, '      + orders_db = "x-orders_db"', '      + orders_db = "x-***"'],
  [{ user: 'ann@example.com' }, '  # a.b["ann@example.com"] will be created', '  # a.b["***"] will be created'],
  [{ file: 'x\nlogin = ann' }, '            login = ann', '            ***'],
])('knowing %j, a plan shows %j as %j', (values, line, shown = line) => {
  expect(knowing(values).redactPlan(line)).toBe(shown);
});

test('a log hides a plain word only where it stands alone', () => {
  expect(knowing({ env: 'prod' }).redact('a.product_db: echo prod')).toBe('a.product_db: echo ***');
});

test('no credential survives as a value in a plan or a log', () => {
  const property = fc.property(fc.stringMatching(/^[a-z0-9][\w!#%+-]{5,20}$/), (password) => {
    const secrets = knowing({ password });
    const line = `      + A = "${password}"`;
    expect(secrets.redactPlan(line) + secrets.redact(line)).not.toContain(password);
  });
  fc.assert(property, { seed: 1 });
});

test.each([
  '{{ .token | b64dec }}',
  '{{ .token | upper }}',
  '{{ .token | sha256sum }}',
  '{{ trunc 6 .token }}',
  '{{ splitList "" .token | reverse | join "" }}',
  '{{ (.token | b64dec | fromJson).a }}',
])('what %s makes from a secret is one, and what it makes from other values is not', (source) => {
  const data = { token: btoa('{"a":"inner value"}'), region: 'eu-west-1' };
  const secrets = knowing({ token: data.token });
  const rendered = renderTemplate(`${source} {{ index . "region" | upper }}`, data, {
    ...BRACES,
    onCall: secrets.trace,
  });
  expect(secrets.redact(rendered)).toBe('*** EU-WEST-1');
});
