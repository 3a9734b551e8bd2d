export type { Fault, LoggedRequest, RequestMatch } from './faults.ts';
export type { Checks, Run, Workspace, WorkspaceSettings } from './model.ts';
export { TfcSimulator, type SimulatorOptions } from './simulator.ts';
