export { REGION_WITHOUT_ZONES } from './catalog.ts';
export type { Token } from './login.ts';
export type { Operation } from './operations.ts';
export { kindOf, type Resource } from './model.ts';
export * from './simulator.ts';
