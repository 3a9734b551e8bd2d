import * as z from 'zod';
import { CustomResourceDefinition } from '../api/builtin.ts';
import { refersTo, resourceName } from '../api/kind.ts';
import type { KubeObject } from '../api/object.ts';
import { needsConversion, withConversionWebhook, type Conversion, type Resource } from '../api/resource.ts';
import { describeError, parseWith, SetupError } from '../base/errors.ts';
import { cloneJson } from '../base/json.ts';
import type { Client } from '../client/client.ts';
import { kubeObjectSchema } from './admission-review.ts';

export const CONVERSION_PATH = '/convert';

const reviewSchema = z.object({
  request: z.object({ uid: z.string(), desiredAPIVersion: z.string(), objects: z.array(kubeObjectSchema) }),
});

/** Converts an object to another version of its kind, by way of the hub. */
export function convert(resource: Resource, object: KubeObject, apiVersion: string): KubeObject {
  if (object.apiVersion === apiVersion) return object;
  const source = cloneJson(object);
  const hub = {
    ...(conversionOf(resource, object.apiVersion)?.toHub(source) ?? source),
    apiVersion: resource.apiVersion,
  };
  const converted = conversionOf(resource, apiVersion)?.fromHub(hub) ?? hub;
  // The API server refuses any other change to metadata.
  const { labels, annotations } = converted.metadata;
  return cloneJson({ ...converted, apiVersion, metadata: { ...object.metadata, labels, annotations } });
}

function conversionOf(resource: Resource, apiVersion: string): Conversion | undefined {
  if (apiVersion === resource.apiVersion) return undefined;
  const older = withConversionWebhook(resource).definition.olderVersions?.find(
    ({ version }) => `${resource.group}/${version}` === apiVersion,
  );
  if (!older) throw new Error(`${resource.kind} has no version ${apiVersion}`);
  return older.conversion;
}

/** Answers one ConversionReview. Only a body that is not one throws. */
export function reviewConversion(resources: readonly Resource[], body: unknown): unknown {
  const { uid, desiredAPIVersion, objects } = parseWith(reviewSchema, body, 'the review').request;
  const envelope = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'ConversionReview' };
  try {
    const convertedObjects = objects.map((object) => {
      const resource = resources.find((candidate) => refersTo(object, candidate));
      if (!resource) throw new Error(`cannot convert the kind ${object.kind} of ${object.apiVersion}`);
      return convert(resource, object, desiredAPIVersion);
    });
    return { ...envelope, response: { uid, convertedObjects, result: { status: 'Success' } } };
  } catch (error) {
    return { ...envelope, response: { uid, result: { status: 'Failure', message: describeError(error) } } };
  }
}

/** Without its webhook the API server only relabels an old object, and our first write would erase its status. */
export async function requireConversion(client: Client, resources: readonly Resource[]): Promise<void> {
  for (const resource of resources.filter(needsConversion)) {
    const name = resourceName(resource);
    const crd = await client.get(CustomResourceDefinition, { name }).catch((cause: unknown) => {
      throw new SetupError(`cannot check which versions of ${name} are stored`, { cause });
    });
    const unconverted = resource.definition.olderVersions?.find(
      ({ version, conversion }) => conversion && crd.status?.storedVersions?.includes(version),
    );
    if (unconverted && crd.spec.conversion?.strategy !== 'Webhook') {
      throw new SetupError(
        `the CRD ${name} has objects stored as ${unconverted.version} but no conversion webhook, so a write would ` +
          'erase their status: install it from the chart or the clusterctl components, which add the webhook',
      );
    }
  }
}
