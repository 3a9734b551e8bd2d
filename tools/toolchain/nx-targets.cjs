// Gives each project cached `build`, `lint` and `test` targets, so that a change to one provider reruns one provider.
const { existsSync } = require('node:fs');
const path = require('node:path');

/** The content of files outside a project. As plain inputs, a change to one would also release the project. */
const contentOf = (paths) => ({
  runtime: `git ls-files --stage -- ${paths} && git diff -- ${paths} && git ls-files -oz --exclude-standard -- ${paths} | xargs -0 cat`,
});
const SHARED = contentOf('tools environment.yml package-lock.json tsconfig.json "*.config.js"');

function targetsOf(root) {
  const isPackage = root.startsWith('packages/');
  const name = path.basename(root);
  // The tools find providers by scanning, so any package may matter to them.
  const own = isPackage ? ['default', '^default'] : [contentOf('.')];
  const target = (command, more) => ({ command, cache: true, inputs: [...own, SHARED], ...more });
  const isProvider = isPackage && existsSync(path.join(root, 'src/provider.ts'));
  const tests = isProvider ? `--provider ${name}` : `${root}/ --passWithNoTests`;
  return {
    lint: target(`node tools/toolchain/run.js node_modules/.bin/eslint --max-warnings=0 ${root}`),
    // Each starts a control plane, and uses every core.
    test: target(`npm test -- ${tests}`, { parallelism: false }),
    ...(isProvider && { build: target(`npm run build -- --provider ${name}`, { outputs: ['{projectRoot}/dist'] }) }),
  };
}

exports.createNodes = [
  '{packages/*,tools/*,tools/simulators/*}/package.json',
  (files) =>
    files.map((file) => [file, { projects: { [path.dirname(file)]: { targets: targetsOf(path.dirname(file)) } } }]),
];
