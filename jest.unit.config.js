import all from './jest.config.js';

// The tests that lie beside their source need no server.
export default {
  ...all,
  testMatch: ['**/src/**/*.test.ts'],
  globalSetup: undefined,
  globalTeardown: undefined,
  maxWorkers: '100%',
};
