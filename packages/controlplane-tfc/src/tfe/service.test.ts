import { expect, test } from '@jest/globals';
import { addressIn } from './service.ts';

test.each([
  [{}, 'https://app.terraform.io'],
  [{ TFE_ADDRESS: '', TFE_HOSTNAME: 'tfe.example:8443' }, 'https://tfe.example:8443'],
  [{ TFE_ADDRESS: 'https://[::1]:9/\n', TFE_HOSTNAME: 'unused' }, 'https://[::1]:9'],
])('the address for %j is %s', (env, address) => {
  expect(addressIn(env)).toBe(address);
});

test.each([
  { TFE_ADDRESS: 'tfe.example' },
  { TFE_ADDRESS: 'https://u:p@tfe.example' },
  { TFE_HOSTNAME: 'https://tfe.example' },
])('%j is refused by name', (env) => {
  expect(() => addressIn(env)).toThrow(Object.keys(env)[0]);
});
