import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { cacheward } from '../support/cacheward.ts';
import { startControlPlane } from '../support/control-plane.ts';
import { helm, inRelease, NAMESPACE, release } from '../support/helm.ts';
import { runPod, startService } from '../support/kubelet.ts';
import { cachedOn, node, pod, range, workerLabels } from '../support/objects.ts';
import { cleanUp, until } from '../support/processes.ts';
import { CONTROL_PLANE, findPrograms, OLDEST_KUBERNETES } from '../support/programs.ts';
import { boundNodes, eventsOf, waitingReason } from '../support/scheduler.ts';
import { longhornReplica, longhornVolume } from '../support/volume-objects.ts';

const newest = findPrograms([...CONTROL_PLANE, 'helm']);
const oldest = findPrograms([...CONTROL_PLANE, 'helm'], OLDEST_KUBERNETES);
const LEASE = inRelease('coordination.k8s.io/v1', 'Lease');

async function install(programs, replicas) {
  const plane = await startControlPlane(programs);
  await plane.kube.create(
    range(20, (at) => node(`n${at}`)),
    cachedOn('photos', ['n7']),
  );
  const pods = [];
  const url = await startService(pods);
  const deployment = await release(plane, { webhook: { url }, enforcePlacement: true });
  const addPod = async () => {
    const started = await runPod(plane, deployment);
    await until(started.isReady, { child: started.children['kube-scheduler'] });
    pods.push(started);
  };
  for (const _ of range(replicas, Number)) await addPod();
  return { plane, kube: plane.kube, pods, deployment, addPod };
}

async function expectJobOnCache({ plane, kube }) {
  const controllers = plane.startControllers('job');
  const { spec } = pod('template', { claims: ['photos'], spec: { restartPolicy: 'Never' } });
  await kube.create({
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { namespace: 'ml', name: 'train' },
    spec: { template: { spec } },
  });
  const placed = async () =>
    (await kube.list('Pod', 'labelSelector=job-name=train')).map((each) => [
      each.spec.schedulerName,
      each.spec.nodeName,
    ]);
  await expect.poll(placed).toEqual([['cacheward-lean', 'n7']]);
  await controllers.stop();
}

describe.skipIf(!newest)("the chart's pods, with their own arguments and account", () => {
  let site;
  let created = 0;

  const burst = (count) =>
    site.kube.create(
      range(count, () =>
        pod(`burst-${created++}`, { claims: ['photos'], locality: 'required', scheduler: 'cacheward' }),
      ),
    );
  const leader = () =>
    until(() =>
      site.pods.find(
        ({ children: { 'kube-scheduler': child } }) =>
          child.isRunning() && /acquired lease/i.test(child.stderr),
      ),
    );

  beforeAll(async () => {
    site = await install(newest, 2);
  });
  afterAll(cleanUp);

  it("route an unchanged Job's pod to its cache", async () => {
    await expectJobOnCache(site);
    for (const { children } of site.pods) expect(children.cacheward.stderr).not.toContain('"level":"warn"');
  });

  it('satisfy the doctor', async () => {
    const { code, stdout } = await cacheward(['doctor', `--kubeconfig=${site.plane.kubeconfig}`]);
    expect(stdout).toMatch(/^ok +\S+ holds lease cacheward\/cacheward$/m);
    expect([code, stdout.match(/^problem.*/gm)]).toEqual([0, null]);
  });

  it('write one Event for a hard rule that was broken anyway', async () => {
    const [pinned] = await site.kube.create(
      pod('pinned', { claims: ['photos'], locality: 'required', spec: { nodeName: 'n1' } }),
    );
    await expect
      .poll(() => eventsOf(site.kube, pinned, 'LocalityRuleBroken'))
      .toMatchObject([{ type: 'Warning' }]);
  });

  it('retry a waiting pod when its data appears with no event that the scheduler sees', async ({
    annotate,
  }) => {
    await site.kube.create(longhornVolume('quiet'));
    const waiting = pod('quiet', { claims: ['quiet'], locality: 'required' });
    expect(await waitingReason(site.kube, waiting)).toContain("didn't hold the pod's data");
    await sleep(3000);
    const appearedAt = Date.now();
    await site.kube.create(longhornReplica('quiet', 'n3'));
    await expect
      .poll(async () => (await site.kube.get(waiting)).spec.nodeName, { timeout: 60_000 })
      .toBe('n3');
    await annotate(`bound after ${Date.now() - appearedAt} ms`);
  });

  it('lose no pod when the leader is killed', async ({ annotate }) => {
    const [first, holder] = [await leader(), (await site.kube.get(LEASE)).spec.holderIdentity];
    const before = burst(100);
    await sleep(100);
    await first.kill();
    const killedAt = Date.now();
    const pods = [...(await before), ...(await burst(20))];
    expect(new Set(await boundNodes(site.kube, pods))).toEqual(new Set(['n7']));
    expect((await site.kube.get(LEASE)).spec.holderIdentity).not.toBe(holder);
    await annotate(`all bound after ${Date.now() - killedAt} ms`);
  });

  it("lose no pod when only the leader's extender is killed, and keep that scheduler from the lease", async ({
    annotate,
  }) => {
    await site.addPod();
    const broken = await leader();
    await broken.children.cacheward.stop('SIGKILL');
    const killedAt = Date.now();
    const pods = await burst(20);

    await broken.children['kube-scheduler'].exited;
    const restarted = broken.startContainer('kube-scheduler');
    expect(new Set(await boundNodes(site.kube, pods))).toEqual(new Set(['n7']));
    await annotate(`all bound after ${Date.now() - killedAt} ms`);

    await (await leader()).children['kube-scheduler'].stop();
    await sleep(5000);
    expect([restarted.isRunning(), (await site.kube.get(LEASE)).spec.holderIdentity]).toEqual([true, '']);

    broken.startContainer('cacheward');
    expect(await leader()).toBe(broken);
  });

  it('admit pods while the webhook is down, unless they carry a hard rule', async () => {
    await Promise.all(site.pods.map((each) => each.kill()));
    const admit = (options) => site.kube.create(pod(`down-${created++}`, { claims: ['photos'], ...options }));
    const required = { 'fluid.io/dataset.photos.sched': 'required' };
    for (const soft of [
      {},
      { locality: ' Preferred' },
      { locality: 'off', labels: required },
      { locality: 'zone', scheduler: 'volcano' },
    ]) {
      expect((await admit(soft))[0].spec.schedulerName).toBe(soft.scheduler ?? 'default-scheduler');
    }
    const labels = [required, { 'storageos.com/locality': 'strict' }, workerLabels('photos', 'Exclusive')];
    for (const hard of [
      { locality: 'Required' },
      { locality: 'zone' },
      ...labels.map((each) => ({ labels: each })),
    ]) {
      await expect(admit(hard)).rejects.toThrow('hard-rule.cacheward.io');
    }
    expect(await site.kube.create(pod(`${NAMESPACE}/own`, { locality: 'required' }))).toHaveLength(1);
  });

  it("export every resource with only Cacheward's own role", async () => {
    const exporter = await runPod(site.plane, await release(site.plane, { exporterOnly: true }));
    await until(exporter.isReady);
    expect(Object.keys(exporter.children)).toEqual(['cacheward']);
    const page = await (await fetch(`http://127.0.0.1:${exporter.ports[10281]}/metrics`)).text();
    expect(new Set(page.match(/(?<=^cacheward_index_sync_state.*state=")\w+/gm))).toEqual(
      new Set(['synced']),
    );
    expect(await helm(site.plane, 'uninstall', 'cacheward')).toContain('uninstalled');
  });
});

describe.skipIf(!oldest)(`the chart on Kubernetes ${OLDEST_KUBERNETES}`, () => {
  afterAll(cleanUp);

  it("routes an unchanged Job's pod to its cache", async () => {
    const site = await install(oldest, 1);
    expect(site.deployment.spec.template.spec.containers[1].image).toMatch(`:v${OLDEST_KUBERNETES}`);
    await expectJobOnCache(site);
  });
});
