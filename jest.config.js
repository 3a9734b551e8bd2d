import { availableParallelism } from 'node:os';

export default {
  roots: ['<rootDir>/packages', '<rootDir>/tools'],
  testMatch: ['**/*.test.ts'],
  testPathIgnorePatterns: ['/node_modules/', '/dist/', '<rootDir>/tools/interop/'],
  modulePathIgnorePatterns: ['/dist/'],
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': '<rootDir>/tools/toolchain/jest/transform.cjs' },
  testRunner: '<rootDir>/tools/toolchain/jest/test-runner.cjs',
  globalSetup: '<rootDir>/tools/sandbox/src/testing/global-setup.js',
  globalTeardown: '<rootDir>/tools/sandbox/src/testing/global-teardown.js',
  // Tests mostly wait on other programs, so there are more workers than cores. One API server serves them all.
  maxWorkers: Math.min(2 * availableParallelism(), 6),
  testSequencer: '<rootDir>/tools/toolchain/jest/sequencer.cjs',
  testTimeout: 60_000,
};
