// Runs a test file with jest's own framework, on modules that Node itself loads. Jest would load and compile the runtime
// and its libraries anew for each file, which takes longer than most files' tests.
const { readFileSync } = require('node:fs');
const { enableCompileCache, registerHooks } = require('node:module');
const { pathToFileURL } = require('node:url');
const { default: runWithCircus } = require('jest-circus/runner');

const GLOBALS = pathToFileURL(require.resolve('./globals.js')).href;
const TIMEOUT = Symbol.for('TEST_TIMEOUT_SYMBOL');
const HANDLERS = Symbol.for('EVENT_HANDLERS');
/** Fake timers and spies change what all files share. */
const CHANGES_GLOBALS = /\bjest\.(?!setTimeout\b)\w+\(/;
const TEST_CODE = /^file:(?!.*\/node_modules\/).*(\.test|\/test\/.*)\.ts$/;

let filesRun = 0;

enableCompileCache();
registerHooks({
  resolve(specifier, context, next) {
    if (specifier === '@jest/globals') return { url: GLOBALS, shortCircuit: true };
    const resolved = next(specifier, context);
    // Each file gets its own copy of the helpers beside it, which may declare hooks or keep state.
    return TEST_CODE.test(resolved.url) ? { ...resolved, url: `${resolved.url}?${filesRun}` } : resolved;
  },
});

module.exports = async function runTestFile(options, config, environment, runtime, file, report) {
  // Node neither reloads a module that was edited nor measures it.
  if (
    options.watch ||
    options.watchAll ||
    options.collectCoverage ||
    CHANGES_GLOBALS.test(readFileSync(file, 'utf8'))
  ) {
    return runWithCircus(options, config, environment, runtime, file, report);
  }
  const { bind } = await import(GLOBALS);
  filesRun++;
  Object.assign(globalThis, { [TIMEOUT]: undefined, [HANDLERS]: undefined });
  // Lines stay where they are when Node strips types, and a check that is polled makes many errors.
  Object.assign(Error, { prepareStackTrace: undefined, stackTraceLimit: 20 });
  const native = Object.assign(Object.create(runtime), {
    requireInternalModule(framework) {
      // It keeps the tests of one file.
      delete require.cache[framework];
      return require(framework);
    },
    setGlobalsForRuntime: (globals) => bind({ ...globals, jest: { setTimeout: (ms) => (globalThis[TIMEOUT] = ms) } }),
    unstable_importModule: (path) => import(pathToFileURL(path).href),
    enterTestCode() {},
    leaveTestCode() {},
  });
  native.unstable_shouldLoadAsEsm = () => true;
  const [{ console }, { exit }] = [globalThis, process];
  globalThis.console = environment.global.console;
  // It would end the run with no report.
  process.exit = (code) => {
    throw new Error(`process.exit called with ${code}`);
  };
  try {
    return await runWithCircus(
      options,
      { ...config, injectGlobals: false },
      { global: globalThis },
      native,
      file,
      report,
    );
  } finally {
    globalThis.console = console;
    process.exit = exit;
  }
};
