import * as z from 'zod';
import {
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
import { newId, type Variable, type Workspace, type WorkspaceSettings } from '../model.ts';
import { variableView, workspaceView } from '../views.ts';

const PERSON = { type: 'users', id: 'user-sandbox' } as const;

const settingsSchema = z.object({
  name: z
    .string()
    .regex(/^[\w-]+$/)
    .optional(),
  'auto-apply': z.boolean().optional(),
  'allow-destroy-plan': z.boolean().optional(),
  'execution-mode': z.enum(['remote', 'agent', 'local']).optional(),
  'working-directory': z.string().optional(),
});

const variableSchema = z
  .object({
    key: z.string().min(1),
    value: z.string(),
    description: z.string(),
    category: z.enum(['terraform', 'env']),
    hcl: z.boolean(),
    sensitive: z.boolean(),
  })
  .partial();

export function addWorkspace(
  service: Service,
  { organization, name, ...settings }: Pick<Workspace, 'organization' | 'name'> & Partial<WorkspaceSettings>,
): Workspace {
  if (named(service, organization, name)) throw new Refusal(422, 'Name has already been taken');
  const defaults = {
    autoApply: false,
    allowDestroyPlan: true,
    executionMode: 'remote',
    workingDirectory: '',
    checks: {},
  };
  const contents = { variables: [], inherited: [], configurations: [], runs: [], states: [] };
  const workspace = { id: newId('ws'), organization, name, ...defaults, ...contents, ...settings };
  service.workspaces.push(workspace);
  return workspace;
}

export function newVariable(fields: Partial<Variable>): Variable {
  const defaults = { key: '', value: '', description: '', category: 'terraform', hcl: false, sensitive: false };
  return { id: newId('var'), ...defaults, ...fields, versionId: newId('version') };
}

function named({ workspaces }: Service, organization = '', name = ''): Workspace | undefined {
  const wanted = `${organization}/${name}`.toLowerCase();
  return workspaces.find((each) => `${each.organization}/${each.name}`.toLowerCase() === wanted);
}

function configure(workspace: Workspace, call: Call, status: number): Reply {
  const { attributes } = documentIn(call, 'workspaces', settingsSchema);
  workspace.name = attributes.name ?? workspace.name;
  workspace.autoApply = attributes['auto-apply'] ?? workspace.autoApply;
  workspace.allowDestroyPlan = attributes['allow-destroy-plan'] ?? workspace.allowDestroyPlan;
  workspace.executionMode = attributes['execution-mode'] ?? workspace.executionMode;
  workspace.workingDirectory = attributes['working-directory'] ?? workspace.workingDirectory;
  return one(workspaceView(workspace, call), status);
}

function setLock(call: Call, from: (Workspace['lockedBy'] & object)['type'] | undefined, to?: typeof PERSON): Reply {
  const workspace = workspaceById(call);
  if (workspace.lockedBy?.type !== from) throw new Refusal(409, `Unable to ${to ? 'lock' : 'unlock'} workspace`);
  workspace.lockedBy = to;
  call.service.engine.advance(workspace);
  return one(workspaceView(workspace, call));
}

function organizationIn({ service, params: [organization = ''] }: Call): string {
  return found(service.organizations.has(organization) && organization);
}

const variableIn = (call: Call): Variable =>
  found(workspaceById(call).variables.find(({ id }) => id === call.params[1]));

export const workspaceRoutes: Routes = {
  'GET /organizations/:organization/entitlement-set': (call) =>
    one({
      type: 'entitlement-sets',
      id: organizationIn(call),
      attributes: { operations: true, 'state-storage': true },
    }),
  'GET /organizations/:organization/workspaces': (call) => {
    const own = call.service.workspaces.filter(({ organization }) => organization === organizationIn(call));
    return page(
      call,
      own.map((workspace) => workspaceView(workspace, call)),
    );
  },
  'POST /organizations/:organization/workspaces': (call) => {
    const { name } = documentIn(call, 'workspaces', settingsSchema.required({ name: true })).attributes;
    return configure(addWorkspace(call.service, { organization: organizationIn(call), name }), call, 201);
  },
  'GET /organizations/:organization/workspaces/:name': (call) =>
    one(workspaceView(found(named(call.service, call.params[0], call.params[1])), call)),
  'GET /workspaces/:id': (call) => one(workspaceView(workspaceById(call), call)),
  'PATCH /workspaces/:id': (call) => configure(workspaceById(call), call, 200),
  'DELETE /workspaces/:id': (call) => {
    call.service.workspaces.splice(call.service.workspaces.indexOf(workspaceById(call)), 1);
    return { status: 204 };
  },
  'POST /workspaces/:id/actions/lock': (call) => setLock(call, undefined, PERSON),
  'POST /workspaces/:id/actions/unlock': (call) => setLock(call, 'users'),

  'GET /workspaces/:id/vars': (call) => ({
    status: 200,
    body: { data: workspaceById(call).variables.map(variableView) },
  }),
  'GET /workspaces/:id/all-vars': (call) => {
    const { variables, inherited } = workspaceById(call);
    return page(call, [...variables, ...inherited].map(variableView));
  },
  'POST /workspaces/:id/vars': (call) => {
    const { variables } = workspaceById(call);
    const variable = newVariable(
      documentIn(call, 'vars', variableSchema.required({ key: true, category: true })).attributes,
    );
    if (variables.some(({ key, category }) => key === variable.key && category === variable.category)) {
      throw new Refusal(422, 'Key has already been taken');
    }
    variables.push(variable);
    return one(variableView(variable), 201);
  },
  'PATCH /workspaces/:id/vars/:variable': (call) => {
    const variable = variableIn(call);
    const { attributes } = documentIn(call, 'vars', variableSchema);
    if (variable.sensitive && attributes.sensitive === false) throw new Refusal(422, 'Sensitive cannot be changed');
    return one(variableView(Object.assign(variable, newVariable({ ...variable, ...attributes }))));
  },
  'DELETE /workspaces/:id/vars/:variable': (call) => {
    const { variables } = workspaceById(call);
    variables.splice(variables.indexOf(variableIn(call)), 1);
    return { status: 204 };
  },
};
