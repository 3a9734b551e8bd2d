// A provider with every kind of webhook, for the tests of the program as a whole.
import * as z from 'zod';
import {
  allowReconciling,
  conditionsSchema,
  defineProvider,
  defineResource,
  immutableFields,
  mutating,
  validating,
} from '@pentad/shared-runtime';
import { CONVERSION_DATA_ANNOTATION, isTopologyDryRun } from '@pentad/shared-runtime/cluster-api';

const status = z.object({ observedGeneration: z.int().optional(), conditions: conditionsSchema.optional() });

export const Gadget = defineResource({
  group: 'runtime.test.example',
  version: 'v2',
  kind: 'Gadget',
  plural: 'gadgets',
  description: 'What the test program reconciles.',
  spec: z.object({ size: z.int().optional(), region: z.string().optional(), mood: z.string().optional() }),
  status,
  olderVersions: [
    {
      version: 'v1',
      spec: z.object({ length: z.int().optional() }),
      status,
      deprecationWarning: 'v1 is old',
      conversion: {
        toHub({ spec, ...rest }) {
          const { [CONVERSION_DATA_ANNOTATION]: parked = '{}', ...annotations } = rest.metadata.annotations ?? {};
          return {
            ...rest,
            metadata: { ...rest.metadata, annotations },
            spec: { ...JSON.parse(parked).spec, size: spec.length },
          };
        },
        fromHub({ spec, ...rest }) {
          (rest.metadata.annotations ??= {})[CONVERSION_DATA_ANNOTATION] = JSON.stringify({ spec });
          return { ...rest, spec: { length: spec.size } };
        },
      },
    },
  ],
});

export const provider = defineProvider({
  name: 'gadgets',
  version: '1.2.3',
  description: 'Reconciles Gadgets.',
  leaseName: 'gadgets',
  clusterctl: { type: 'AddonProvider', name: 'gadgets', contract: 'v1beta2' },
  install: { namespace: 'gadgets', prefix: 'gadgets', deployment: 'gadgets', serviceAccount: 'gadgets', selector: {} },
  resources: [Gadget],
  rules: allowReconciling(Gadget),
  webhooks: [
    mutating(Gadget, {
      name: 'default.gadget.test.example',
      mutate({ object }) {
        object.spec.region ??= 'north';
        (object.metadata.annotations ??= {})['test.example/seen'] = 'yes';
      },
    }),
    validating(Gadget, {
      name: 'validate.gadget.test.example',
      operations: ['CREATE', 'UPDATE', 'DELETE'],
      validate(request) {
        const { operation, object, oldObject, user } = request;
        const { mood, size } = object.spec;
        if (mood === 'explosive') throw new Error('it blew up');
        if (operation === 'DELETE')
          return { errors: mood === 'clingy' ? [{ field: 'spec.mood', message: 'stays' }] : [] };
        const errors = isTopologyDryRun(request) ? [] : immutableFields(oldObject, object, ['spec.region']);
        if (size < 0) errors.push({ field: 'spec.size', message: 'is negative' });
        return { errors, warnings: size > 100 ? [`${user.username} asks for a lot`] : [] };
      },
    }),
  ],
});
