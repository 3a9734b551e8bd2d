import { annotate, CustomResourceDefinition } from '@pentad/shared-runtime';
import { cloneJson, valueAt } from '@pentad/shared-runtime/data';
import { INJECT_CA_ANNOTATION, NEED_A_CERT_ANNOTATION } from '../api/names.ts';
import { Certificate, Issuer, Service, WEBHOOK_CONFIGURATIONS } from './kinds.ts';
import { clientConfigsOf, describeManifest, isKind, type Manifest } from './manifest.ts';

/** Asks Rancher for the webhooks' certificates, in place of cert-manager. */
export function useRancherCertificates(objects: readonly Manifest[]): Manifest[] {
  const secretsByService = new Map(objects.flatMap((object) => servicesSecuredBy(object, objects)));
  return objects
    .filter((object) => !isKind(object, Certificate, Issuer))
    .map((object) => {
      const metadata = cloneJson(object.metadata);
      delete metadata.annotations?.[INJECT_CA_ANNOTATION];
      const secret = isKind(object, Service) ? secretsByService.get(metadata.name) : undefined;
      if (secret) annotate({ metadata }, NEED_A_CERT_ANNOTATION, secret);
      return { ...object, metadata };
    });
}

/** The Services that a webhook configuration or a CRD calls, each with the Secret that its certificate goes in. */
function servicesSecuredBy(caller: Manifest, objects: readonly Manifest[]): [service: unknown, secret: string][] {
  const name = caller.metadata.annotations?.[INJECT_CA_ANNOTATION]?.split('/').at(-1);
  if (name === undefined || !isKind(caller, CustomResourceDefinition, ...WEBHOOK_CONFIGURATIONS)) return [];
  const certificate = objects.find((object) => isKind(object, Certificate) && object.metadata.name === name);
  const secret = valueAt(certificate, ['spec', 'secretName']);
  if (typeof secret === 'string') {
    return clientConfigsOf(caller).map((config) => [valueAt(config, ['service', 'name']), secret]);
  }
  // Bundles often carry the annotation on CRDs that call nothing.
  if (isKind(caller, CustomResourceDefinition)) return [];
  throw new Error(`${describeManifest(caller)} needs the Certificate ${name}, which the components do not define`);
}
