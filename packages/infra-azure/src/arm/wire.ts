import { isJsonObject, type JsonObject } from '@pentad/shared-runtime/data';
import type { Arm } from './arm.ts';
import { pathOf } from './id.ts';
import type { CallOptions, Submission } from './operation.ts';

// For bodies that users may patch. An SDK's models would drop the fields that they do not know.

export interface WireCall {
  arm: Arm;
  id: string;
  apiVersion: string;
  options: CallOptions;
}

async function send(
  { arm, id, apiVersion, options }: WireCall,
  method: 'get' | 'put' | 'delete',
  body?: JsonObject,
): Promise<unknown> {
  const { abortSignal, onResponse, requestOptions } = options;
  const path = `/${pathOf(id)}?api-version=${encodeURIComponent(apiVersion)}`;
  const resource = arm.aks.pathUnchecked(path);
  const reply = (await resource[method]({ abortSignal, onResponse, headers: requestOptions?.headers, body })) as {
    body: unknown;
  };
  return reply.body;
}

export async function readWire(call: WireCall): Promise<JsonObject> {
  const body = await send(call, 'get');
  if (!isJsonObject(body)) throw new Error('The reply is not one of Azure Resource Manager');
  return body;
}

/** Without a body it deletes. */
export function writeWire(call: WireCall, body?: JsonObject): Submission<never> {
  return {
    async submitted() {
      await send(call, body ? 'put' : 'delete', body);
    },
  };
}
