export * from '../index.ts';
export { stopWithTests, usePrivateSandbox, useSandbox } from './use-sandbox.ts';
