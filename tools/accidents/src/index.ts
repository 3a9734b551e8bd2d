export type { AccidentPlan, Site, Subject } from './plan.ts';
