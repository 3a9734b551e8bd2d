import { runProvider, SetupError, type Command } from '@pentad/shared-runtime';
import { allowsCrossNamespace } from '../provider.ts';
import { PLANNER_COMMAND, plannerProvider } from './provider.ts';
import { primaryReconciler } from './reconciler.ts';
import { plannerOf } from './services.ts';
import { copySweeper, sourceSweeper } from './sweepers.ts';

const plannerCommand: Command = {
  usage: '[flags]',
  description: `${plannerProvider.description}.`,
  run: (args) =>
    runProvider(plannerProvider, {
      args,
      adjustFlags: (values, given) => ({
        ...values,
        'allow-cross-namespace-refs': allowsCrossNamespace(values, given),
      }),
      setup(manager, flags) {
        if (flags['polling-interval'] === 0) throw new SetupError('--polling-interval must be more than 0');
        const planner = plannerOf(manager, flags);
        manager.control(primaryReconciler(planner));
        manager.control(copySweeper(planner));
        manager.control(sourceSweeper(planner));
      },
    }),
};

export const plannerCommands = { [PLANNER_COMMAND]: plannerCommand };
