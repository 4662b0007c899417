import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { cachewardJson } from '../support/cacheward.ts';
import { startControlPlane } from '../support/control-plane.ts';
import {
  cachedOn,
  dataset,
  HOSTNAME,
  node,
  pod,
  preferring,
  range,
  worker,
  workerLabels,
} from '../support/objects.ts';
import { cleanUp, until } from '../support/processes.ts';
import { CONTROL_PLANE, findPrograms } from '../support/programs.ts';
import {
  boundNodes,
  place,
  printedConfig,
  startPair,
  startScheduler,
  waitingReason,
} from '../support/scheduler.ts';

const programs = findPrograms(CONTROL_PLANE);

const NODES = 1000;
const nodeName = (at) => `node-${at}`;
const zoneOf = (name) => `zone-${Number(name.split('-')[1]) % 10}`;
const cacheNodesOf = (at) => range(3, (copy) => nodeName(100 + (((at * 3 + copy) * 7) % 900)));

describe.skipIf(!programs)('a real scheduler on 1,000 nodes', () => {
  let plane;
  let kube;
  let server;
  let scheduler;

  const untilScored = (claimName, name, score) =>
    until(async () => (await server.scores(pod('probe', { claims: [claimName] }), [name]))[name] === score);
  const cache = async (name, nodeNames) => {
    await kube.create(cachedOn(name, nodeNames));
    for (const each of nodeNames) await untilScored(name, each, 10);
  };
  const fill = (name, cpu) => pod(`filler-${name}`, { cpu, spec: { nodeName: name } });

  beforeAll(async () => {
    plane = await startControlPlane(programs);
    kube = plane.kube;
    await kube.create(
      range(NODES, (at) => node(nodeName(at), { zone: zoneOf(nodeName(at)), region: 'west', cpu: '10' })),
    );
    await kube.create(range(40, (at) => cachedOn(`set-${at}`, cacheNodesOf(at))));
    ({ server, scheduler } = await startPair(plane, ['--enforce-placement']));
  });
  afterAll(cleanUp);

  async function shareOnCache(schedulerName) {
    const pods = await kube.create(
      range(300, (at) =>
        pod(`${schedulerName}-${at}`, { claims: [`set-${at % 40}`], cpu: '100m', scheduler: schedulerName }),
      ),
    );
    const nodes = await boundNodes(kube, pods);
    await kube.remove(pods);
    return nodes.filter((name, at) => cacheNodesOf(at % 40).includes(name)).length / pods.length;
  }

  it('puts all of 300 pods over 40 datasets on a cache node', async () => {
    expect(await shareOnCache('cacheward')).toBe(1);
  });

  it('puts almost none there without the extender', async ({ annotate }) => {
    const stock = await startScheduler(plane, {});
    const share = await shareOnCache('default-scheduler');
    await stock.stop();
    await annotate(`${Math.round(share * 300)} of 300 on a cache node`);
    expect(share).toBeLessThan(0.05);
  });

  it("puts all there as the cluster's own scheduler, which goes on when Cacheward cannot be reached", async () => {
    const own = await startScheduler(plane, await printedConfig(server.extender, ['--default-scheduler']));
    expect(await shareOnCache('default-scheduler')).toBe(1);
    await own.stop();

    const alone = await startScheduler(
      plane,
      await printedConfig(`${server.extender}/nowhere`, ['--default-scheduler']),
    );
    expect(
      await place(kube, pod('regardless', { claims: ['set-0'], scheduler: 'default-scheduler' })),
    ).toMatch(/^node-/);
    await alone.stop();
  });

  it('prefers a cache node that is 70% full to empty ones, also for a Deployment', async () => {
    await cache('busy', ['node-1']);
    await kube.create(fill('node-1', '7'));
    expect(await place(kube, pod('beside-busy', { claims: ['busy'], cpu: '100m' }))).toBe('node-1');

    const controllers = plane.startControllers('deployment,replicaset');
    const labels = { app: 'readers' };
    const { spec } = pod('template', { claims: ['busy'], cpu: '100m', scheduler: 'cacheward' });
    await kube.create({
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { namespace: 'ml', name: 'readers' },
      spec: { replicas: 10, selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
    });
    const nodes = async () =>
      (await kube.list('Pod', 'labelSelector=app=readers')).map((each) => each.spec.nodeName);
    await expect.poll(nodes).toEqual(range(10, () => 'node-1'));
    await controllers.stop();
  });

  it('keeps other pods off cache nodes, unless they prefer one', async () => {
    await cache('exclusive', ['node-2']);
    const only = {
      nodeSelectorTerms: [
        { matchExpressions: [{ key: HOSTNAME, operator: 'In', values: ['host-node-2', 'host-node-3'] }] },
      ],
    };
    const either = { affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: only } } };
    for (const at of range(5, Number)) {
      expect(await place(kube, pod(`bystander-${at}`, { spec: either }))).toBe('node-3');
      expect(await place(kube, pod(`admirer-${at}`, { spec: preferring(HOSTNAME, 'host-node-2') }))).toBe(
        'node-2',
      );
    }
  });

  it('sends pods to the same zone once the cache nodes are full, and leaves none Pending', async () => {
    await cache('small', ['node-4']);
    const pods = await kube.create(
      range(30, (at) => pod(`spill-${at}`, { claims: ['small'], cpu: '4', scheduler: 'cacheward' })),
    );
    const nodes = await boundNodes(kube, pods);
    expect(nodes.filter((name) => name === 'node-4')).toHaveLength(2);
    expect(new Set(nodes.map(zoneOf))).toEqual(new Set(['zone-4']));
    await kube.remove(pods);
  });

  it('holds a required pod with a readable reason, and binds it once a worker appears', async () => {
    await cache('late', []);
    const waiting = pod('waiting', { claims: ['late'], locality: 'required' });
    expect(await waitingReason(kube, waiting)).toContain(
      "0/1000 nodes are available: 1000 node(s) didn't hold the pod's data (cacheward: locality required)",
    );
    await kube.create(worker('late', 'node-5'));
    expect(await boundNodes(kube, [waiting])).toEqual(['node-5']);
  });

  it('follows a worker that moves', async () => {
    await cache('moving', ['node-6']);
    expect(await place(kube, pod('before-move', { claims: ['moving'] }))).toBe('node-6');
    await kube.remove(worker('moving', 'node-6'));
    await kube.create(worker('moving', 'node-7'));
    await untilScored('moving', 'node-7', 10);
    expect(await place(kube, pod('after-move', { claims: ['moving'] }))).toBe('node-7');
  });

  it('places a pod whose claim and dataset were created with it', async () => {
    await kube.create(cachedOn('instant', ['node-8']));
    expect(await place(kube, pod('instant', { claims: ['instant'], locality: 'required' }))).toBe('node-8');
  });

  it('separates Exclusive workers of different namespaces that are created at the same moment', async () => {
    const pool = range(8, (at) => nodeName(20 + at));
    const affinity = {
      nodeSelectorTerms: pool.map((name) => ({
        matchFields: [{ key: 'metadata.name', operator: 'In', values: [name] }],
      })),
    };
    const keys = range(9, (at) => `team-${at}/solo`);
    await kube.create(keys.map((key) => dataset(key, { affinity })));
    const workers = keys.map((key) =>
      pod(`${key}-worker`, { labels: workerLabels(key, 'Exclusive'), scheduler: 'cacheward' }),
    );
    await until(
      async () =>
        (await server.series())['cacheward_index_objects{resource="datasets.data.fluid.io"}'] ===
        (await kube.list('Dataset', '', 'data.fluid.io/v1alpha1')).length,
    );

    expect((await boundNodes(kube, await kube.create(workers.slice(0, 8)))).sort()).toEqual(pool);
    expect(await waitingReason(kube, workers[8])).toContain(
      "8 node(s) had another dataset's worker, and one of the two is Exclusive",
    );
  });

  it('explains a live pod, and lists the live datasets', async () => {
    const live = [`--kubeconfig=${plane.kubeconfig}`];
    const { nodes, boundTo } = await cachewardJson(['explain', 'ml/after-move', ...live]);
    expect([boundTo, nodes.length, nodes[0]]).toMatchObject(['node-7', NODES, { name: 'node-7', score: 10 }]);
    const { datasets } = await cachewardJson(['status', ...live]);
    expect(datasets.find(({ name }) => name === 'moving').workers).toEqual([{ node: 'node-7', ready: true }]);
  });

  it('evicts for a high-priority required pod on its first try, and only on a cache node', async () => {
    await cache('urgent', ['node-999']);
    await kube.create({
      apiVersion: 'scheduling.k8s.io/v1',
      kind: 'PriorityClass',
      metadata: { name: 'high' },
      value: 1000,
    });
    await kube.remove(fill('node-1'));
    const fillers = await kube.create(
      range(NODES, (at) => pod(`full-${at}`, { cpu: '8', spec: { nodeName: nodeName(at) } })),
    );
    await until(
      async () => Number(/cache_size\{type="pods"\} (\d+)/.exec(await scheduler.page())[1]) > NODES + 120,
    );

    const urgent = pod('urgent', {
      claims: ['urgent'],
      locality: 'required',
      cpu: '8',
      spec: { priorityClassName: 'high' },
    });
    expect(await place(kube, urgent)).toBe('node-999');
    const left = new Set((await kube.list('Pod')).map(({ metadata }) => metadata.name));
    expect(fillers.map(({ metadata }) => metadata.name).filter((name) => !left.has(name))).toEqual([
      'full-999',
    ]);
    expect((await server.series())['cacheward_calls_total{verb="preempt",outcome="ok"}']).toBe(1);
  });
});
