import * as z from 'zod';
import { anywhere, documentIn, found, one, workspaceById, type Call, type Routes } from '../http.ts';
import { newId, type Configuration } from '../model.ts';
import { configurationView } from '../views.ts';

const creationSchema = z.object({
  'auto-queue-runs': z.boolean().default(true),
  speculative: z.boolean().default(false),
});

const configurationIn = (call: Call): Configuration =>
  anywhere(
    call,
    ({ configurations }) => configurations,
    ({ id }) => id === call.params[0],
  );

export const configurationRoutes: Routes = {
  'POST /workspaces/:id/configuration-versions': (call) => {
    const workspace = found(call.caller !== 'organization' && workspaceById(call));
    const { speculative, 'auto-queue-runs': autoQueueRuns } = documentIn(
      call,
      'configuration-versions',
      creationSchema,
    ).attributes;
    const configuration = {
      id: newId('cv'),
      ticket: newId('upload'),
      workspace,
      status: 'pending',
      autoQueueRuns,
      speculative,
    };
    workspace.configurations.push(configuration);
    return one(configurationView(configuration, call), 201);
  },
  'GET /configuration-versions/:id': (call) => one(configurationView(configurationIn(call))),
  'GET /configuration-versions/:id/download': (call) => {
    const { status, ticket } = configurationIn(call);
    return {
      status: 302,
      headers: { location: `${call.service.blobAddress}/v1/object/${found(status === 'uploaded' && ticket)}` },
    };
  },
};
