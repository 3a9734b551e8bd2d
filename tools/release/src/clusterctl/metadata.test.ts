import { expect, test } from '@jest/globals';
import { metadataOf } from './metadata.ts';

test("the series are the original's, those in the changelog and the current one, each once and in order", () => {
  const clusterctl = { contract: 'v1beta2', predecessorSeries: [{ major: 0, minor: 6, contract: 'v1beta1' }] };
  const changelog = '## 0.9.1 (2027-02-01)\n\n- mind 3.4.5\n\n## 0.9.0 (2027-01-02)\n\n# 0.8.0 (2027-01-01)\n';
  const { releaseSeries } = metadataOf({ version: '0.10.0', clusterctl }, changelog);
  expect(releaseSeries.map(({ major, minor, contract }) => `${major}.${minor} ${contract}`)).toEqual([
    '0.6 v1beta1',
    '0.8 v1beta2',
    '0.9 v1beta2',
    '0.10 v1beta2',
  ]);
});
