import { expect, test } from '@jest/globals';
import { imageRecipes, repositorySetting } from './settings.ts';

test.each([
  ['registry.example/team/pentad/', 'registry.example/team/pentad'],
  ['127.0.0.1:5000', '127.0.0.1:5000'],
  ['', undefined],
])('the repository "%s" is taken', (given, taken) => {
  expect(repositorySetting({ PENTAD_REPOSITORY: given })).toBe(taken);
});

test.each(['oci://registry.example/a', 'registry.example/Team', 'registry.example/a:v1', 'team/pentad'])(
  'the repository "%s" is refused',
  (given) => {
    expect(() => repositorySetting({ PENTAD_REPOSITORY: given })).toThrow(`PENTAD_REPOSITORY is "${given}"`);
  },
);

test('each base and each copied program is a setting, and an empty one counts as unset', () => {
  const programs = [{ name: 'tool', image: 'localhost/tool', path: '/tool' }];
  const provider = { name: 'widget', install: { images: [{ entry: 'runner', base: 'localhost/shell', programs }] } };
  const env = { PENTAD_BASE_IMAGE: '', PENTAD_RUNNER_BASE_IMAGE: 'localhost/a', PENTAD_TOOL_IMAGE: 'localhost/b' };
  expect(imageRecipes(provider, env)).toMatchObject([
    {
      name: 'widget',
      base: expect.stringContaining('distroless'),
      programs: [{ image: expect.stringContaining(`node:${process.versions.node}`) }],
      platforms: ['linux/amd64', 'linux/arm64'],
    },
    { name: 'widget-runner', base: 'localhost/a', programs: [{ image: 'localhost/b' }] },
  ]);
});
