import { existsSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { loadProvider } from '@pentad/toolchain/providers';
import { providerNames, ROOT } from '@pentad/toolchain/workspace';
import { fieldsOf } from '../../toolchain/generators/api-reference.ts';
import { filesLike, PAGES, read } from './files.ts';

const providers = await Promise.all(providerNames().map(loadProvider));
/** These have conditions only because their originals' CRDs do. */
const NEVER_REPORTED = ['AzureClusterIdentity'];
const NOT_REASONS = ['True', 'False', 'Unknown', 'Normal', 'Warning'];
const PLACES_OF_REASONS = [
  /new (?:Waiting|Failure|Stalled)\(\s*([^,;\n]+)/g,
  /\breason(?::| =|, \w+\] =) ((?:[^,;\n]|, '[a-z])+)/g,
  /\.setTrue\([^,)]+, ([^,;\n]+)/g,
  /const REASON = \{([^}]+)/g,
  // The head of a pair, such as a stage and its function.
  /\[\s*('[A-Z]\w+'),\s+(?:\(|[a-z]\w+\])/g,
];

/** The CamelCase words, or constants for them, in those places and in calls of a function that takes a `reason`. */
function reasonsIn(folder) {
  const source = filesLike(`${folder}/**/*.ts`).map(read).join('\n');
  const constants = new Map([...source.matchAll(/const ([A-Z_]+) = ('\w+');/g)].map(([, name, text]) => [name, text]));
  const calls = [...source.matchAll(/(\w+)(?: = )?\((?:[^(){}]*, )?reason: string/g)].map(
    ([, name]) => new RegExp(`\\b${name}\\(\\s*((?:'(?:${NOT_REASONS.join('|')})', )?[^,;\\n]+)`, 'g'),
  );
  const words = [...PLACES_OF_REASONS, ...calls]
    .flatMap((pattern) => [...source.matchAll(pattern)])
    .map(([, place]) => place.replace(/\b[A-Z_]+\b/g, (name) => constants.get(name) ?? name))
    .flatMap((place) => place.match(/(?<=(?:^|[?:,] \[?)')[A-Z]\w+(?=')/g) ?? []);
  return [...new Set(words)].filter((word) => !NOT_REASONS.includes(word));
}

describe.each(providers)('$name', ({ name, resources }) => {
  test('every reason in its code is in its docs', () => {
    const docs = filesLike(`packages/${name}/{README.md,docs/*.md}`, 'docs/troubleshooting.md').map(read).join('\n');
    const reasons = reasonsIn(`packages/${name}/src`);
    expect(reasons).not.toEqual([]);
    expect(reasons.filter((reason) => !docs.includes(`\`${reason}\``))).toEqual([]);
  });

  test('kubectl explain describes every field', () => {
    const fields = resources.flatMap((resource) =>
      fieldsOf(resource).map((field) => ({ ...field, kind: resource.kind })),
    );
    expect(fields.filter(({ schema }) => !schema.description).map(({ kind, path }) => `${kind} ${path}`)).toEqual([]);
  });

  test('kubectl get shows readiness and its reason for every kind with conditions', () => {
    const reported = resources
      .filter(({ kind }) => !NEVER_REPORTED.includes(kind))
      .filter((resource) => fieldsOf(resource).some(({ path }) => path === 'status.conditions'));
    expect(reported).not.toEqual([]);
    for (const { kind, definition } of reported) {
      const shown = definition.columns.filter(({ priority }) => !priority).map(({ jsonPath }) => jsonPath);
      expect([kind, shown.join(' ')]).toEqual([
        kind,
        expect.stringMatching(/"Ready"\)\]\.status.*"Ready"\)\]\.(reason|message)/),
      ]);
    }
  });
});

test("the runtime's own reasons are in the troubleshooting page", () => {
  const page = read('docs/troubleshooting.md');
  const reasons = reasonsIn('packages/shared-runtime/src/{controller,cluster-api,safety,jobs}');
  expect(reasons).toContain('WaitingForOwner');
  expect(reasons.filter((reason) => !page.includes(`\`${reason}\``))).toEqual([]);
});

test('every link leads to a file, and to a heading in it', () => {
  const anchorsOf = (file) =>
    [...read(file).matchAll(/^#+ (.+)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = PAGES.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#\s]*)(?:#([^)]+))?\)/g)].flatMap(([link, target, anchor]) => {
      const file = target ? path.join(path.dirname(page), target) : page;
      const isSound = existsSync(path.join(ROOT, file)) && (!anchor || anchorsOf(file).includes(anchor));
      return isSound ? [] : [`${page}: ${link}`];
    }),
  );
  expect(broken).toEqual([]);
});
