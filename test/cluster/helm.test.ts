import { readFileSync } from 'node:fs';
import { load, loadAll } from 'js-yaml';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { generatedFiles } from '../../deploy/generated-files.ts';
import { startControlPlane } from '../support/control-plane.ts';
import { minimalCrd } from '../support/crds.ts';
import { CHART, helm, inRelease, NAMESPACE, release } from '../support/helm.ts';
import { cleanUp, output, run } from '../support/processes.ts';
import { CONTROL_PLANE, findPrograms } from '../support/programs.ts';
import { printedConfig } from '../support/scheduler.ts';

const programs = findPrograms([...CONTROL_PLANE, 'helm']);

const OPERATOR_CRDS = [
  ['monitoring.coreos.com/v1', 'ServiceMonitor'],
  ['monitoring.coreos.com/v1', 'PrometheusRule'],
  ['cert-manager.io/v1', 'Issuer'],
  ['cert-manager.io/v1', 'Certificate'],
].map(([apiVersion, kind]) => minimalCrd({ apiVersion, kind, plural: `${kind.toLowerCase()}s` }));

it.each(Object.entries(generatedFiles()))('%s is what `npm run generate` writes', (path, text) => {
  expect(readFileSync(path, 'utf8')).toBe(text);
});

// No pod is created outside the release's namespace here: the API server would dial the webhook's cluster IP.
describe.skipIf(!programs)('the chart', () => {
  let plane;
  const rendered = async (...args) =>
    loadAll(await output(programs.helm, ['template', 'cacheward', CHART, ...args])).filter(Boolean);
  const secret = async () => (await plane.kube.get(inRelease('v1', 'Secret', 'cacheward-webhook'))).data;
  const webhooks = () =>
    plane.kube.list('MutatingWebhookConfiguration', '', 'admissionregistration.k8s.io/v1');

  beforeAll(async () => {
    plane = await startControlPlane(programs, { crds: OPERATOR_CRDS });
  });
  afterAll(cleanUp);

  it('passes helm lint', async () => {
    expect(await output(programs.helm, ['lint', '--strict', CHART])).toContain('0 chart(s) failed');
  });

  it.each(['route.volumes={ceph}', 'replica=3', 'scheduler.name=default-scheduler'])(
    'refuses %s',
    async (value) => {
      const { code, stderr } = await run(programs.helm, ['template', CHART, '--set', value]);
      expect([code, stderr]).toEqual([1, expect.stringContaining('schema')]);
    },
  );

  it.each([
    ['v1.31.4-eks-2d5f260', 'v1.31.4'],
    ['v1.32.1-gke.1357001', 'v1.32.1'],
    ['v1.30.3+k3s1', 'v1.30.3'],
  ])('runs, on %s, scheduler %s', async (version, tag) => {
    const deployment = (await rendered(`--kube-version=${version}`)).find(
      ({ kind }) => kind === 'Deployment',
    );
    expect(deployment.spec.template.spec.containers[1].image.split(':')[1]).toBe(tag);
  });

  it('gives the scheduler what scheduler-config prints', async () => {
    const configMap = (await rendered('--set=scheduler.name=near', '--namespace=ops')).find(
      ({ kind }) => kind === 'ConfigMap',
    );
    const printed = await printedConfig('http://127.0.0.1:10280', ['--scheduler-name=near']);
    printed.leaderElection.resourceNamespace = 'ops';
    expect(load(configMap.data['config.yaml'])).toEqual(printed);
  });

  it('lets Cacheward write only Events, and read no Secret', async () => {
    const { rules } = (await rendered()).find(({ kind }) => kind === 'ClusterRole');
    const writes = rules.filter(({ verbs }) =>
      verbs.some((verb) => !['get', 'list', 'watch'].includes(verb)),
    );
    expect(writes).toEqual([{ apiGroups: [''], resources: ['events'], verbs: ['create'] }]);
    expect(rules.flatMap(({ resources }) => resources).join()).not.toMatch(/secrets|\*/);
  });

  it('installs a pod template that the restricted level accepts', async () => {
    const { spec } = (await release(plane, {})).spec.template;
    const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
    await plane.kube.patch(
      { apiVersion: 'v1', kind: 'Namespace', metadata: { name: NAMESPACE } },
      { metadata: { labels } },
    );
    const submit = (name, change) =>
      plane.kube.create({ ...inRelease('v1', 'Pod', name), spec: { ...spec, ...change } });
    await expect(submit('as-root', { securityContext: {} })).rejects.toThrow('restricted');
    expect(await submit('as-shipped')).toHaveLength(1);
  });

  it('keeps its certificate through an upgrade that turns every option on', async () => {
    const before = await secret();
    const on = { enabled: true };
    const route = { volumes: ['longhorn', 'ndm'], workers: true, namespaces: ['gpu'] };
    const deployment = await release(plane, {
      serviceMonitor: on,
      prometheusRule: on,
      dashboards: on,
      networkPolicy: on,
      route,
    });

    expect(await secret()).toEqual(before);
    expect((await webhooks())[0].webhooks.map(({ clientConfig }) => clientConfig.caBundle)).toEqual([
      before['ca.crt'],
      before['ca.crt'],
    ]);
    expect(deployment.spec.template.spec.containers[0].args).toEqual(
      expect.arrayContaining(['--route-volumes=longhorn,ndm', '--route-workers', '--route-namespaces=gpu']),
    );
    const monitoring = async (kind) =>
      (await plane.kube.get(inRelease('monitoring.coreos.com/v1', kind))).spec;
    expect((await monitoring('ServiceMonitor')).endpoints[0].honorLabels).toBe(true);
    expect(await monitoring('PrometheusRule')).toEqual(
      load(readFileSync(`${CHART}/files/alerts.yaml`, 'utf8')),
    );
    const { data } = await plane.kube.get(inRelease('v1', 'ConfigMap', 'cacheward-caches'));
    expect(JSON.parse(data['cacheward-caches.json'])).toEqual(
      JSON.parse(readFileSync('grafana/caches.json', 'utf8')),
    );
  });

  it('hands the certificate to cert-manager on request', async () => {
    await release(plane, { webhook: { certManager: true } });
    const { spec } = await plane.kube.get(
      inRelease('cert-manager.io/v1', 'Certificate', 'cacheward-webhook'),
    );
    expect(spec).toMatchObject({ secretName: 'cacheward-webhook', dnsNames: ['cacheward.cacheward.svc'] });
    expect((await webhooks())[0].metadata.annotations['cert-manager.io/inject-ca-from']).toBe(
      'cacheward/cacheward-webhook',
    );
  });

  it('uninstalls in the documented order, and leaves nothing', async () => {
    expect(await release(plane, { webhook: { enabled: false } })).toBeDefined();
    expect(await webhooks()).toEqual([]);
    await helm(plane, 'uninstall', 'cacheward');
    for (const [kind, apiVersion] of [
      ['Deployment', 'apps/v1'],
      ['ClusterRoleBinding', 'rbac.authorization.k8s.io/v1'],
      ['Secret', 'v1'],
    ]) {
      expect(
        await plane.kube.list(kind, 'labelSelector=app.kubernetes.io/name=cacheward', apiVersion),
      ).toEqual([]);
    }
  });
});
