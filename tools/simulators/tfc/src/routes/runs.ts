import * as z from 'zod';
import {
  anywhere,
  documentIn,
  found,
  one,
  page,
  Refusal,
  workspaceById,
  type Call,
  type Reply,
  type Routes,
  type Service,
} from '../http.ts';
import { isCancelable, isDiscardable, isFinal, newId, type Configuration, type Phase, type Run } from '../model.ts';
import { applyView, planView, runView, workspaceView } from '../views.ts';

const creationSchema = z.object({
  message: z.string().nullish(),
  'auto-apply': z.boolean().nullish(),
  'is-destroy': z.boolean().nullish(),
  'refresh-only': z.boolean().nullish(),
  'plan-only': z.boolean().nullish(),
  variables: z.array(z.object({ key: z.string(), value: z.string() })).nullish(),
});

export function queueRun(
  service: Service,
  configuration: Configuration,
  request: z.output<typeof creationSchema>,
): Run {
  const { workspace } = configuration;
  const phase = (prefix: string): Phase => ({ id: newId(prefix), status: 'pending', log: '', ticket: newId('log') });
  const own = (request.variables ?? []).map((variable) => ({ ...variable, category: 'terraform', hcl: true }));
  const run: Run = {
    id: newId('run'),
    workspace,
    configuration,
    message: request.message ?? 'Queued manually via the API',
    autoApply: request['auto-apply'] ?? workspace.autoApply,
    isDestroy: request['is-destroy'] ?? false,
    refreshOnly: request['refresh-only'] ?? false,
    planOnly: Boolean(request['plan-only']) || configuration.speculative,
    variables: structuredClone([...workspace.inherited, ...workspace.variables, ...own]),
    createdAt: new Date().toISOString(),
    status: 'pending',
    timestamps: {},
    hasChanges: false,
    destructions: 0,
    plan: phase('plan'),
    apply: phase('apply'),
    canceled: new AbortController(),
  };
  workspace.runs.push(run);
  service.engine.advance(workspace);
  return run;
}

function createRun(call: Call): Reply {
  const { attributes, related } = documentIn(call, 'runs', creationSchema);
  const workspace = found(
    call.caller !== 'organization' && workspaceById({ ...call, params: [related('workspace') ?? ''] }),
  );
  found(!attributes['is-destroy'] || workspace.allowDestroyPlan);
  if (attributes['is-destroy'] && attributes['refresh-only'])
    throw new Refusal(422, 'A destroy cannot be refresh-only');
  if (workspace.executionMode === 'local') throw new Refusal(422, 'The workspace does not run remote operations');
  const wanted = related('configuration-version');
  const configuration = wanted
    ? found(workspace.configurations.find(({ id }) => id === wanted))
    : workspace.configurations.findLast(({ status, speculative }) => status === 'uploaded' && !speculative);
  if (!configuration) throw new Refusal(422, 'Configuration version is missing');
  if (configuration.status !== 'uploaded') throw new Refusal(422, 'Configuration version is still being processed');
  const permitted = call.caller === 'user' ? attributes : { ...attributes, 'auto-apply': false };
  return one(runView(queueRun(call.service, configuration, permitted), call), 201);
}

const runWhere = (call: Call, test: (run: Run) => boolean): Run => anywhere(call, ({ runs }) => runs, test);
const runIn = (call: Call): Run => runWhere(call, ({ id }) => id === call.params[0]);
const plannedIn = (call: Call): Run => runWhere(call, ({ plan }) => plan.id === call.params[0]);

function showRun(call: Call): Reply {
  const run = runIn(call);
  const includes: Record<string, object[] | undefined> = {
    workspace: [workspaceView(run.workspace, call)],
    plan: [planView(run, call)],
    apply: [applyView(run, call)],
    task_stages: [],
  };
  const included = (call.query.get('include')?.split(',') ?? []).flatMap((name) => {
    if (!includes[name]) throw new Refusal(400, 'Invalid include parameter');
    return includes[name];
  });
  return { status: 200, body: { data: runView(run, call), included } };
}

/** An action is accepted at once, and takes effect later. */
function action(isAllowed: (run: Run) => boolean, act: (run: Run, service: Service) => void): Routes[string] {
  return (call) => {
    const run = found(call.caller === 'user' && runIn(call));
    if (!isAllowed(run)) throw new Refusal(409, 'transition not allowed');
    setImmediate(act, run, call.service);
    return { status: 202 };
  };
}

export const runRoutes: Routes = {
  'POST /runs': createRun,
  'GET /runs/:id': showRun,
  'GET /runs/:id/run-events': (call) => {
    runIn(call);
    return page(call, []);
  },
  'GET /workspaces/:id/runs': (call) =>
    page(
      call,
      workspaceById(call)
        .runs.toReversed()
        .map((run) => runView(run, call)),
    ),
  'GET /organizations/:organization/runs/queue': (call) => {
    const runs = call.service.workspaces
      .filter(({ organization }) => organization === call.params[0])
      .flatMap((each) => each.runs);
    return page(
      call,
      runs.filter((run) => !isFinal(run)).map((run) => runView(run, call)),
    );
  },
  'POST /runs/:id/actions/apply': action(
    ({ gate }) => gate?.awaits === 'confirmation',
    ({ gate }) => gate?.open(true),
  ),
  'POST /runs/:id/actions/discard': action(isDiscardable, (run, { engine }) => engine.discard(run)),
  'POST /runs/:id/actions/cancel': action(isCancelable, ({ canceled }) => canceled.abort()),
  'GET /plans/:id': (call) => one(planView(plannedIn(call), call)),
  'GET /plans/:id/json-output': (call) => {
    const { plan } = found(call.caller === 'user' && plannedIn(call));
    return { status: 307, headers: { location: `${call.service.blobAddress}/v1/object/${plan.ticket}.json` } };
  },
  'GET /applies/:id': (call) =>
    one(
      applyView(
        runWhere(call, ({ apply }) => apply.id === call.params[0]),
        call,
      ),
    ),
};
