import * as z from 'zod';
import type { Engine, EngineOptions } from './engine.ts';
import type { TokenKind, Workspace } from './model.ts';

/** All that the service knows. */
export interface Service {
  organizations: Set<string>;
  workspaces: Workspace[];
  engine: Engine;
  delays: EngineOptions['delays'];
  /** The other host, for uploads, logs and states. */
  blobAddress: string;
}

export interface Call {
  service: Service;
  /** The values of the route's `:names`, in order. */
  params: string[];
  query: URLSearchParams;
  body: Buffer;
  /** Absent on routes that take no token. */
  caller?: TokenKind;
}

export interface Reply {
  status: number;
  body?: object | Buffer | string;
  headers?: Record<string, string>;
}

/** Keyed by method and path: `GET /runs/:id`. */
export type Routes = Record<string, (call: Call) => Reply>;

export class Refusal extends Error {
  readonly reply: Reply;

  constructor(status: number, title: string, headers?: Reply['headers']) {
    super(title);
    this.reply = { status, headers, body: { errors: [{ status: String(status), title }] } };
  }
}

/** The service says "not found" for what is forbidden too. */
export function found<T>(value: T | undefined | false): T {
  if (value === undefined || value === false) throw new Refusal(404, 'not found');
  return value;
}

export function matchRoute(
  routes: Routes,
  method: string,
  path: string,
): { route: string; params: string[] } | undefined {
  for (const route of Object.keys(routes)) {
    const match = new RegExp(`^${route.replace(/:\w+/g, '([^/]+)')}$`).exec(`${method} ${path}`);
    if (match) return { route, params: match.slice(1).map(decodeURIComponent) };
  }
  return undefined;
}

const linkSchema = z.object({ data: z.object({ id: z.string() }).nullish() }).nullish();

/** The attributes and related IDs of a JSON:API request. */
export function documentIn<T>(
  { body }: Call,
  type: string,
  attributes: z.ZodType<T>,
): { attributes: T; related: (name: string) => string | undefined } {
  const data = z.object({
    type: z.literal(type),
    attributes: z.preprocess((value) => value ?? {}, attributes),
    relationships: z.record(z.string(), linkSchema).nullish(),
  });
  try {
    const parsed = z.object({ data }).parse(JSON.parse(body.toString())).data;
    return { attributes: parsed.attributes, related: (name) => parsed.relationships?.[name]?.data?.id };
  } catch (error) {
    throw new Refusal(error instanceof SyntaxError ? 400 : 422, `invalid ${type} document`);
  }
}

export function one(data: object, status = 200): Reply {
  return { status, body: { data } };
}

export function page({ query }: Call, items: readonly object[]): Reply {
  const size = Math.min(Number(query.get('page[size]')) || 20, 100);
  const number = Number(query.get('page[number]')) || 1;
  const pages = Math.max(1, Math.ceil(items.length / size));
  const pagination = {
    'current-page': number,
    'prev-page': number > 1 ? number - 1 : null,
    'next-page': number < pages ? number + 1 : null,
    'total-pages': pages,
    'total-count': items.length,
  };
  return { status: 200, body: { data: items.slice((number - 1) * size, number * size), meta: { pagination } } };
}

export function workspaceById({ service, params: [id] }: Call): Workspace {
  return found(service.workspaces.find((workspace) => workspace.id === id));
}

/** Looks through one list of every workspace. */
export function anywhere<T>({ service }: Call, list: (workspace: Workspace) => T[], test: (item: T) => boolean): T {
  return found(service.workspaces.flatMap(list).find(test));
}
