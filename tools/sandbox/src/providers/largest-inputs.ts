import type { Sandbox } from '../sandbox.ts';
import type { Services } from './installed.ts';

export interface InputContext<Started extends Services = Services> {
  sandbox: Sandbox;
  namespace: string;
  services: Started;
}

/** One entry of `largestInputs`, which `packages/<name>/sandbox/largest-inputs.ts` exports for the benchmark. */
export interface LargestInput<Started extends Services = Services> {
  title: string;
  /** Hands the input to the controller. The function that it resolves to tells whether that has dealt with it. */
  prepare(context: InputContext<Started>): Promise<() => Promise<boolean>>;
}

/** All of these at once. */
export function together<Started extends Services>(
  title: string,
  inputs: LargestInput<Started>[],
): LargestInput<Started> {
  return {
    title,
    async prepare(context) {
      const checks = await Promise.all(inputs.map((input) => input.prepare(context)));
      return async () => (await Promise.all(checks.map((isDone) => isDone()))).every(Boolean);
    },
  };
}
