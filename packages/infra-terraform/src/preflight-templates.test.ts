import { expect, test } from '@jest/globals';
import { tarball } from '@pentad/simulator-flux';
import { aboutTemplates } from './preflight-templates.ts';

test('preflight names the functions that a template lacks, and says when it cannot look', async () => {
  const archive = await tarball({
    'app/main.tf.tpl': '{{ "MyName" | snakecase | bcrypt }}{{ if env "A" }}{{ genCA "a" 1 }}{{ end }}',
    'good/main.tf.tpl': '{{ dig "a" 1 . }}',
  });
  const urls = {
    served: 'http://source-controller.flux-system.svc.cluster.local./gitrepository/a.tar.gz',
    elsewhere: 'http://127.0.0.1:1/a.tar.gz',
  };
  const asked = [];
  const cluster = {
    find: async (_kind, { name }) => ({ status: { artifact: { url: urls[name] } } }),
    fromService: async (service, file) => asked.push({ ...service, file }) && [archive],
  };
  const object = (name, path) => ({
    kind: 'Terraform',
    metadata: { name },
    spec: { path, sourceRef: { kind: 'Bucket', name } },
  });
  const objects = [object('served', './app/'), object('served', 'good'), object('served', 'none'), object('elsewhere')];
  expect((await Array.fromAsync(aboutTemplates(cluster, objects))).map(({ message }) => message)).toEqual([
    expect.stringContaining('main.tf.tpl calls bcrypt, genCA;'),
    expect.stringContaining('was not checked'),
  ]);
  expect(asked).toEqual([{ namespace: 'flux-system', name: 'source-controller:80', file: '/gitrepository/a.tar.gz' }]);
});
