import type { AdmissionPolicy } from '@pentad/shared-runtime';
import { GROUP } from './names.ts';
import { AzureClusterIdentity } from './resources.ts';

/** Checked for all namespaces at once, so that no right in a single one grants it. */
const CONTROLLER_IDENTITY_VERB = 'use-controller-identity';

/** Whoever writes an identity must have the credential that it signs in with. */
export const policies: AdmissionPolicy[] = [
  {
    name: 'identity-credentials',
    kinds: [AzureClusterIdentity],
    matchConditions: [
      {
        name: 'spec-changes',
        expression: 'has(object.spec) && (oldObject == null || !has(oldObject.spec) || object.spec != oldObject.spec)',
      },
    ],
    variables: [
      { name: 'secretNamespace', expression: "object.spec.?clientSecret.?namespace.orValue('')" },
      { name: 'secretName', expression: "object.spec.?clientSecret.?name.orValue('')" },
      {
        name: 'usesSecret',
        expression:
          "object.spec.type in ['ServicePrincipal', 'ManualServicePrincipal'] || " +
          "(object.spec.type == 'ServicePrincipalCertificate' && object.spec.?certPath.orValue('') == '')",
      },
    ],
    validations: [
      {
        expression:
          "!variables.usesSecret || variables.secretNamespace in ['', request.namespace] || " +
          "authorizer.group('').resource('secrets').namespace(variables.secretNamespace).name(variables.secretName).check('get').allowed()",
        messageExpression:
          "'spec.clientSecret names the Secret ' + variables.secretNamespace + '/' + variables.secretName + ', which you may not read'",
      },
      {
        expression:
          `variables.usesSecret || authorizer.group('${GROUP}').resource('${AzureClusterIdentity.plural}')` +
          `.check('${CONTROLLER_IDENTITY_VERB}').allowed()`,
        message:
          "this identity signs in with the controller's own token, files or node, which needs the verb " +
          `${CONTROLLER_IDENTITY_VERB} on ${AzureClusterIdentity.plural} in all namespaces: ask an administrator to create it`,
      },
    ],
  },
];
