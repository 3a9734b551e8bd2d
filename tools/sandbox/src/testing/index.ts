export * from '../index.ts';
export { usePrivateSandbox, useSandbox } from './use-sandbox.ts';
