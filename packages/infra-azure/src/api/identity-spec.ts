import { labelSelectorSchema } from '@pentad/shared-runtime';
import * as z from 'zod';
import { optional, required, text, texts } from './fields.ts';

const ATOMIC = { 'x-kubernetes-map-type': 'atomic' };

export const identitySchema = z.object({
  type: z
    .enum([
      'ServicePrincipal',
      'ManualServicePrincipal',
      'ServicePrincipalCertificate',
      'WorkloadIdentity',
      'UserAssignedMSI',
      'UserAssignedIdentityCredential',
    ])
    .describe('How to sign in. Cannot be changed.'),
  tenantID: required('The Microsoft Entra tenant.'),
  clientID: required('The client ID of the application or managed identity.'),
  clientSecret: optional(
    z.object({ name: text('Its name.'), namespace: text("Its namespace. The identity's by default.") }).meta(ATOMIC),
    'The Secret with the password or the certificate, under the key clientSecret.',
  ),
  certPath: text("A certificate and its key, as a PEM file in the controller's Pod."),
  resourceID: text('The resource ID of a UserAssignedMSI. It signs in by its clientID.'),
  userAssignedIdentityCredentialsPath: text(
    "The credentials of a managed identity, as a file in the controller's Pod.",
  ),
  userAssignedIdentityCredentialsCloudType: text('The cloud of that file: public, china or usgovernment.'),
  allowedNamespaces: optional(
    z.object({
      list: texts('Namespaces by name.'),
      selector: optional(labelSelectorSchema.meta(ATOMIC), 'Namespaces by label. An empty selector matches none.'),
    }),
    'Whose clusters may use it. Absent: none, not even those of its own namespace. Empty: all.',
  ),
});
export type IdentitySpec = z.output<typeof identitySchema>;
