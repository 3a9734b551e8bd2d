export type { Random } from './random.ts';
export type { Check, SoakContext, Workload, WorkloadFactory } from './workload.ts';
