const { statSync } = require('node:fs');
const { default: Sequencer } = require('@jest/test-sequencer');

/** A file is expected to take longer the larger it is, and if it needs a server. */
const weightOf = ({ path }) =>
  path.includes('/tools/accidents/') ? Infinity : statSync(path).size * (path.includes('/src/') ? 0.01 : 1);

/** Starts the long files first, so that none is left running alone at the end. */
module.exports = class extends Sequencer {
  sort(tests) {
    return tests.toSorted((one, other) => weightOf(other) - weightOf(one));
  }
};
