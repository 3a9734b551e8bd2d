import type { ChannelOptions, MethodDefinition } from '@grpc/grpc-js';
import { parseWith } from '@pentad/shared-runtime';
import { MIB } from '@pentad/shared-runtime/data';
import protobuf from 'protobufjs';
import type * as z from 'zod';
import { decode } from './decode.ts';
import { artifactChunkSchema, descriptionSchema, nothingSchema, runEventSchema, runRequestSchema } from './messages.ts';
import source from './runner.proto' with { type: 'text' };

export const RUNNER_UID_HEADER = 'runner-uid';

const service = protobuf.parse(source).root.resolveAll().lookupService('Runner');

function method<Request extends z.ZodType<object>, Response extends z.ZodType<object>>(
  name: string,
  request: Request,
  response: Response,
): MethodDefinition<z.output<Request>, z.output<Response>> {
  const { resolvedRequestType, resolvedResponseType, requestStream, responseStream } = service.methods[name] ?? {};
  if (!resolvedRequestType || !resolvedResponseType) throw new TypeError(`runner.proto has no method ${name}`);
  const encode = (type: protobuf.Type, value: object): Buffer =>
    Buffer.from(type.encode(type.fromObject(value)).finish());
  return {
    path: `/${service.fullName.slice(1)}/${name}`,
    requestStream: requestStream ?? false,
    responseStream: responseStream ?? false,
    requestSerialize: (value) => encode(resolvedRequestType, value),
    requestDeserialize: (data) => parseWith(request, decode(resolvedRequestType, data), `the request to ${name}`),
    responseSerialize: (value) => encode(resolvedResponseType, value),
    responseDeserialize: (data) => parseWith(response, decode(resolvedResponseType, data), `the reply of ${name}`),
  };
}

export const SERVICE = {
  describe: method('Describe', nothingSchema, descriptionSchema),
  upload: method('Upload', artifactChunkSchema, nothingSchema),
  run: method('Run', runRequestSchema, runEventSchema),
};

export function messageLimits(maxMessageMiB: number): ChannelOptions {
  return { 'grpc.max_receive_message_length': maxMessageMiB * MIB, 'grpc.enable_channelz': 0 };
}
