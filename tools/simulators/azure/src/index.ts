export { REGION_WITHOUT_ZONES } from './catalog.ts';
export type { Token } from './login.ts';
export type { Operation } from './manager.ts';
export { kindOf, type Resource } from './model.ts';
export * from './simulator.ts';
