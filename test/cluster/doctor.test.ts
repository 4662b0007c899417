import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { cacheward } from '../support/cacheward.ts';
import { certificateFolder } from '../support/certificates.ts';
import { startControlPlane } from '../support/control-plane.ts';
import { helm, release } from '../support/helm.ts';
import { cachedOn, node, pod } from '../support/objects.ts';
import { cleanUp, freePort, scratchFile } from '../support/processes.ts';
import { CONTROL_PLANE, findPrograms } from '../support/programs.ts';
import { printedConfig } from '../support/scheduler.ts';
import { storageOsCluster } from '../support/volume-objects.ts';

const programs = findPrograms([...CONTROL_PLANE, 'helm']);

describe.skipIf(!programs)('cacheward doctor', () => {
  let plane;

  async function problems(...args) {
    const { code, stdout } = await cacheward([
      'doctor',
      `--kubeconfig=${plane.kubeconfig}`,
      '-o',
      'json',
      ...args,
    ]);
    const found = JSON.parse(stdout).findings.filter(({ status }) => status === 'problem');
    expect(code).toBe(found.length > 0 ? 1 : 0);
    return Object.fromEntries(found.map(({ check, message, fix }) => [check, `${message}. ${fix}`]));
  }

  beforeAll(async () => {
    plane = await startControlPlane(programs);
    await plane.kube.create(node('gpu-1'), cachedOn('photos', ['gpu-1']));
  });
  afterAll(cleanUp);

  it('passes a sound hand-made configuration, and names the storage systems', async () => {
    const config = {
      ...(await printedConfig('http://127.0.0.1:10280')),
      leaderElection: { leaderElect: false },
    };
    const { code, stdout } = await cacheward([
      'doctor',
      `--kubeconfig=${plane.kubeconfig}`,
      `--scheduler-config=${scratchFile('c.yaml', config)}`,
    ]);
    expect([code, stdout]).toEqual([
      0,
      expect.stringContaining('Found fluid, cstor, ndm, storageos, longhorn'),
    ]);
  });

  it('names each fault of a hand-made configuration', async () => {
    const config = await printedConfig('http://127.0.0.1:10280', ['--default-scheduler']);
    Object.assign(config.extenders[0], { weight: 1, nodeCacheCapable: false });
    config.profiles[0].percentageOfNodesToScore = 50;
    expect(await problems(`--scheduler-config=${scratchFile('c.yaml', config)}`)).toEqual({
      lease: expect.stringContaining('No scheduler holds lease kube-system/kube-scheduler'),
      sampling: expect.stringContaining('percentageOfNodesToScore: 100'),
      weight: expect.stringContaining('weight: 8'),
      nodeCacheCapable: expect.stringContaining('nodeCacheCapable: true'),
    });
  });

  it('names each fault of a release', async () => {
    const { kube } = plane;
    await release(plane, { webhook: { url: `https://127.0.0.1:${await freePort()}/mutate` } });
    const rbac = 'rbac.authorization.k8s.io/v1';
    const role = await kube.get({ apiVersion: rbac, kind: 'ClusterRole', metadata: { name: 'cacheward' } });
    await kube.patch(role, {
      rules: role.rules.map((rule) => ({
        ...rule,
        resources: rule.resources.filter((name) => name !== 'datasets'),
      })),
    });
    const hooks = await kube.get({
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: 'MutatingWebhookConfiguration',
      metadata: role.metadata,
    });
    hooks.webhooks[0].clientConfig.caBundle = readFileSync(`${await certificateFolder(6)}/ca.crt`, 'base64');
    await kube.patch(hooks, { webhooks: hooks.webhooks });
    const onGpu = {
      nodeName: 'gpu-1',
      containers: [{ name: 'main', image: 'main', resources: { limits: { 'nvidia.com/gpu': 1 } } }],
    };
    await kube.create(
      storageOsCluster({ disableScheduler: false }),
      pod('missed', { claims: ['photos'] }),
      pod('waiting', { scheduler: 'cacheward' }),
      pod('ours', { scheduler: 'cacheward', spec: onGpu }),
      pod('research/theirs', { spec: onGpu }),
    );

    expect(await problems()).toEqual({
      permissions: expect.stringContaining(
        'may not list datasets.data.fluid.io, watch datasets.data.fluid.io.',
      ),
      storage: expect.stringContaining('disableScheduler: true'),
      certificate: expect.stringContaining('expires in 5 days'),
      lease: expect.stringContaining('No scheduler holds lease cacheward/cacheward'),
      routing: expect.stringContaining('1 pod (ml/missed)'),
      gpu: expect.stringMatching(/gpu-1.*Add research to route\.namespaces/),
      stranded: expect.stringContaining('1 pod (ml/waiting)'),
    });
  });

  it('finds the pods that an uninstall left waiting', async () => {
    await helm(plane, 'uninstall', 'cacheward');
    expect(await problems()).toMatchObject({
      installation: expect.stringContaining('Found no release'),
      stranded: expect.stringContaining('1 pod (ml/waiting)'),
    });
  });
});
