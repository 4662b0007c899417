import assert from 'node:assert';
import { writeFileSync } from 'node:fs';
import { startCacheward } from '../../test/support/cacheward.ts';
import { startControlPlane } from '../../test/support/control-plane.ts';
import { preferring, range } from '../../test/support/objects.ts';
import { until } from '../../test/support/processes.ts';
import { CONTROL_PLANE } from '../../test/support/programs.ts';
import { printedConfig, startScheduler } from '../../test/support/scheduler.ts';
import { startBaseline } from '../baseline.ts';
import { barChart } from '../chart.ts';
import { makeCluster, randomBelow, trainingPod } from '../cluster.ts';
import { figure, median, printTable, progress, required, times } from '../measure.ts';

const PODS = 400;
const ROUNDS = 7;

async function setUps(plane, cluster) {
  const go = await startBaseline(cluster);
  const goExtender = {
    urlPrefix: go.extender,
    filterVerb: 'filter',
    prioritizeVerb: 'prioritize',
    weight: 8,
    nodeCacheCapable: true,
  };
  const { profiles } = await printedConfig('http://127.0.0.1:1');
  const all = { percentageOfNodesToScore: 100 };
  // Started for its own turns only, so that it takes no processor time from the others.
  const ours = async () => {
    const server = await startCacheward([`--kubeconfig=${plane.kubeconfig}`]);
    return { server, config: await printedConfig(server.extender) };
  };
  return [
    { name: 'Cacheward', scheduler: 'cacheward-lean', start: ours },
    { name: 'Cacheward, full profile', scheduler: 'cacheward', start: ours },
    { name: "Fluid's affinity, all nodes", affinity: true, config: all },
    {
      name: "Fluid's affinity, all nodes, lean profile",
      scheduler: 'cacheward-lean',
      affinity: true,
      config: { ...all, profiles },
    },
    { name: 'Go extender, all nodes', config: { ...all, extenders: [goExtender] } },
    { name: "Fluid's affinity, sampling", affinity: true, config: {} },
    { name: 'Default scheduler, sampling', config: {} },
  ].map((setUp) => ({ ...setUp, runs: [] }));
}

/** Resolves, once every pod is bound, to the time from the first binding to the last. */
async function bindingSpan(child) {
  const bindings = () => child.stderr.match(/\d\d:\d\d:[\d.]+(?= .*Successfully bound)/g);
  await until(() => bindings()?.length === PODS, { child, everyMs: 500 });
  const moments = bindings().map((time) => Date.parse(`2000-01-01T${time}Z`));
  return moments.at(-1) - moments[0];
}

async function runOnce(plane, cluster, { scheduler: schedulerName, affinity, config: fixed, start }) {
  const { kube } = plane;
  const datasets = range(PODS, () => randomBelow(cluster.caches.length));
  const specOf = (at) => (affinity ? preferring(`fluid.io/s-ml-set-${at}`, 'true') : {});
  const pods = await kube.create(
    datasets.map((at) => trainingPod([`set-${at}`], { scheduler: schedulerName, spec: specOf(at) })),
  );
  const { server, config = fixed } = (await start?.()) ?? {};
  const scheduler = await startScheduler(plane, config);
  const spanMs = await bindingSpan(scheduler);
  const page = await scheduler.page();
  await Promise.all([scheduler.stop(), server?.stop()]);

  const [seconds, attempts] = ['sum', 'count'].map((part) =>
    Number(new RegExp(`algorithm_duration_seconds_${part} (\\S+)`).exec(page)[1]),
  );
  assert.equal(attempts, PODS);
  const nodes = (await kube.remove(pods)).map(({ spec }) => spec.nodeName);
  const onCache = nodes.filter((name, at) => cluster.caches[datasets[at]].includes(name)).length;
  return { milliseconds: (seconds * 1000) / PODS, rate: ((PODS - 1) * 1000) / spanMs, onCache };
}

export async function scheduler() {
  const plane = await startControlPlane(required(CONTROL_PLANE));
  const cluster = makeCluster({ nodes: 5000, datasets: 200 });
  progress('scheduler: creating the cluster');
  await plane.kube.create(cluster.objects);
  const all = await setUps(plane, cluster);
  for (let round = 1; round <= ROUNDS; round++) {
    for (const setUp of all) {
      setUp.runs.push(await runOnce(plane, cluster, setUp));
      progress(
        `scheduler: round ${round} of ${ROUNDS}, ${setUp.name}: ${figure(setUp.runs.at(-1).milliseconds)} ms`,
      );
    }
  }
  const results = all.map(({ name, runs }) => ({
    name,
    milliseconds: median(runs.map((run) => run.milliseconds)),
    range: runs.map((run) => run.milliseconds).sort((a, b) => a - b),
    rate: median(runs.map((run) => run.rate)),
    share: `${Math.floor((runs.reduce((sum, run) => sum + run.onCache, 0) * 100) / (PODS * ROUNDS))}%`,
  }));
  printTable(
    'A real scheduler on 5,000 nodes',
    ['Set-up', 'On their cache', 'ms a pod (range)', 'Against Cacheward', 'Pods bound a second'],
    results.map(({ name, share, milliseconds, range: spread, rate }) => [
      name,
      share,
      `${figure(milliseconds)} (${figure(spread[0])}–${figure(spread.at(-1))})`,
      times(milliseconds / results[0].milliseconds),
      figure(rate),
    ]),
  );
  const bars = results.map(({ name, milliseconds, share }) => ({
    name,
    value: milliseconds,
    note: `${figure(milliseconds)} ms, ${share} on their cache`,
  }));
  writeFileSync(
    'docs/performance.svg',
    barChart('Time to choose a node among 5,000 (shorter is better)', bars),
  );
}
