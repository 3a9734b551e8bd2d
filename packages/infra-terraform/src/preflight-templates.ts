import { posix } from 'node:path';
import { Readable } from 'node:stream';
import { describeError, finding, type Finding, type Survey } from '@pentad/shared-runtime';
import { MIB } from '@pentad/shared-runtime/data';
import { limitSize } from '@pentad/shared-runtime/http';
import { entries } from 'tar';
import { resolve, type Terraform } from './api/resources.ts';
import { SOURCE_KINDS } from './flux/sources.ts';
import { TEMPLATE_FILE } from './runner/inspection.ts';
import { unknownFunctionsIn } from './template/render.ts';

const MAX_ARTIFACT_BYTES = 256 * MIB;
const TIMEOUT_MS = 120_000;

/** Reads each artifact once, through the API server, since source-controller serves only inside the cluster. */
export async function* aboutTemplates(survey: Survey, objects: Terraform[]): AsyncGenerator<Finding> {
  const read = new Map<string, Promise<Map<string, string>>>();
  for (const object of objects) {
    const { sourceRef, path = '' } = object.spec;
    const url = (await survey.find(SOURCE_KINDS[sourceRef.kind], resolve(object, sourceRef)))?.status?.artifact?.url;
    const [, name, namespace, port = '80', file = ''] =
      /^http:\/\/([\w-]+)\.([\w-]+)\.svc\b[^:/]*(?::(\d+))?(\/[\w./-]*)$/.exec(url ?? '') ?? [];
    if (url === undefined) continue;
    try {
      if (name === undefined || file.includes('..')) throw new Error('its artifact is not served by a Service');
      const templates =
        read.get(url) ??
        survey
          .fromService({ namespace, name: `${name}:${port}` }, file, AbortSignal.timeout(TIMEOUT_MS))
          .then(templatesIn);
      read.set(url, templates);
      yield* findingsOf(object, (await templates).get(posix.join('/', path, TEMPLATE_FILE)));
    } catch (error) {
      yield finding('change', object, `Any ${TEMPLATE_FILE} of its module was not checked: ${describeError(error)}`);
    }
  }
}

function findingsOf(object: Terraform, template = ''): Finding[] {
  const unknown = unknownFunctionsIn(template);
  const message = `It will stop, because its ${TEMPLATE_FILE} calls ${unknown.join(', ')}; do that in HCL, or pass the value as a variable`;
  return unknown.length > 0 ? [finding('hazard', object, message)] : [];
}

/** By their paths from the artifact's root. */
async function templatesIn(artifact: AsyncIterable<Uint8Array>): Promise<Map<string, string>> {
  const templates = new Map<string, string>();
  const limited = Readable.from(limitSize(artifact, { maxBytes: MAX_ARTIFACT_BYTES, subject: 'the artifact' }));
  for await (const entry of entries(limited, { strict: true })) {
    if (posix.basename(entry.path) !== TEMPLATE_FILE || entry.size > MIB) continue;
    templates.set(posix.join('/', entry.path), Buffer.from(await entry.bytes()).toString());
  }
  return templates;
}
