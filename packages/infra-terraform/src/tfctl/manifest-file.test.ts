import { expect, test } from '@jest/globals';
import { withApproval } from './manifest-file.ts';

const head = (version = 'v1alpha2', metadata = '{ name: a }') =>
  `apiVersion: infra.contrib.fluxcd.io/${version}\nkind: Terraform\nmetadata: ${metadata}\n`;
const approve = (text, id = 'plan-main-1') => withApproval(text, { namespace: 'ns', name: 'a' }, id);

test.each([
  ['spec:\n  # why\n  path:   app\n', 'spec:\n  # why\n  approvePlan: plan-main-1\n  path:   app\n'],
  ['spec:\n    approvePlan: "old" # note\n', 'spec:\n    approvePlan: "plan-main-1" # note\n'],
  ["spec:\n  approvePlan: ''\n", 'spec:\n  approvePlan: plan-main-1\n'],
  ['spec:\n  approvePlan: # later\n  path: a\n', 'spec:\n  approvePlan: plan-main-1 # later\n  path: a\n'],
  ['spec: { path: a }\n', 'spec: { "approvePlan": "plan-main-1", path: a }\n'],
  ['spec:\r\n  path: a\r\n', 'spec:\r\n  approvePlan: plan-main-1\r\n  path: a\r\n'],
])('%j changes in nothing else', (before, after) => {
  const around = (spec) =>
    `# top\n---\nkind: Other\n---\n${head()}${spec}---\n${head('v1alpha2', '{ name: b }')}spec: { path: b }\n`;
  expect(approve(around(before))).toBe(around(after));
});

test('any version matches, and an ID that YAML would misread is quoted', () => {
  expect(approve(`${head('v1alpha1', '{ name: a, namespace: ns }')}spec:\n  path: a\n`, 'plan-a#b: c')).toContain(
    '"plan-a#b: c"',
  );
});

test.each([
  [`${head('v1alpha2', '{ name: a, namespace: other }')}spec: { path: a }`, 'no document'],
  [`${head()}spec: { path: a }\n---\n${head()}spec: { path: a }`, 'several documents'],
  [`${head()}spec: { approvePlan: auto }`, 'approvePlan: auto'],
  [`${head()}spec: [`, 'not valid YAML'],
])('%j is refused', (text, message) => {
  expect(() => approve(text)).toThrow(message);
});
