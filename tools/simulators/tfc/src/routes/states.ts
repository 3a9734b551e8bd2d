import { anywhere, found, one, page, Refusal, workspaceById, type Routes } from '../http.ts';
import { outputView, stateView } from '../views.ts';

const HIDDEN = { reveal: false };

export const stateRoutes: Routes = {
  'GET /workspaces/:id/current-state-version': (call) => one(stateView(found(workspaceById(call).states.at(-1)), call)),
  'GET /workspaces/:id/current-state-version-outputs': (call) => {
    const { processed, outputs } = found(workspaceById(call).states.at(-1));
    if (!processed) throw new Refusal(503, 'State version outputs are being processed');
    return page(
      call,
      outputs.map((output) => outputView(output, HIDDEN)),
    );
  },
  'GET /state-versions/:id/outputs': (call) => {
    const { processed, outputs } = anywhere(
      call,
      ({ states }) => states,
      ({ id }) => id === call.params[0],
    );
    return page(call, processed ? outputs.map((output) => outputView(output, HIDDEN)) : []);
  },
  'GET /state-version-outputs/:id': (call) => {
    const output = anywhere(
      call,
      ({ states }) => states.flatMap(({ outputs }) => outputs),
      ({ id }) => id === call.params[0],
    );
    return one(outputView(output, { reveal: true }));
  },
};
