const { statSync } = require('node:fs');
const { default: Sequencer } = require('@jest/test-sequencer');

/** These have work to do while the shared sandbox starts. */
const FIRST = /\/(tools\/accidents|talosctl)\/|\/(lifetime|outage|providers)\.test/;
/** These mostly wait, or do one thing at a time. */
const LONG = /\/(kills|restarts|readme|program|patching)\.test/;

/** A file is expected to take longer the larger it is, and if it needs a server. */
function weightOf({ path }) {
  const { size } = statSync(path);
  if (path.includes('/src/')) return size / 100;
  return size + (FIRST.test(path) ? 1e6 : LONG.test(path) ? 12_000 : 0);
}

/** Starts the long files first, so that none is left running alone at the end. */
module.exports = class extends Sequencer {
  sort(tests) {
    // Only here does jest tell which files will run, and the shared sandbox installs their providers at its start.
    const packages = tests.flatMap(({ path }) => /\/packages\/([^/]+)\/test\/[^/]+$/.exec(path)?.[1] ?? []);
    process.env.PENTAD_TESTED_PROVIDERS = [...new Set(packages)].join();
    return tests.toSorted((one, other) => weightOf(other) - weightOf(one));
  }
};
