export { backUp, isData, restorable, wipe } from './backup.ts';
export type { AccidentPlan, Site, Subject } from './plan.ts';
