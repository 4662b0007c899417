import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { startCacheward } from '../support/cacheward.ts';
import { startControlPlane } from '../support/control-plane.ts';
import { cachedOn, node, pod, range } from '../support/objects.ts';
import { cleanUp, until } from '../support/processes.ts';
import { CONTROL_PLANE, findPrograms } from '../support/programs.ts';
import { boundNodes, startPair } from '../support/scheduler.ts';

const programs = findPrograms(CONTROL_PLANE);

describe.skipIf(!programs)('a restart in a burst of 500 pods loses none', () => {
  let plane;
  let server;
  let scheduler;

  beforeAll(async () => {
    plane = await startControlPlane(programs);
    await plane.kube.create(
      range(200, (at) => node(`n${at}`)),
      range(10, (at) => cachedOn(`set-${at}`, [`n${at}`])),
    );
    // At this level the scheduler names each pod whose `/prioritize` call failed.
    ({ server, scheduler } = await startPair(plane, [], ['--vmodule=schedule_one=5']));
  });
  afterAll(cleanUp);

  /** Returns the names of the pods that were bound off their caches. */
  async function restartInBurst(signal) {
    const { kube } = plane;
    const pods = range(500, (at) =>
      pod(`${signal.toLowerCase()}-${at % 2 ? 'required' : 'soft'}-${at}`, {
        claims: [`set-${at % 10}`],
        locality: at % 2 ? 'required' : undefined,
        scheduler: 'cacheward',
      }),
    );
    await kube.create(pods.slice(0, 100));
    const during = kube.create(pods.slice(100, 400));
    await until(async () => (await kube.get(pods[99])).spec.nodeName);
    await server.stop(signal);
    await Promise.all([during, kube.create(pods.slice(400))]);
    expect((await kube.list('Pod', 'fieldSelector=spec.nodeName=')).length).toBeGreaterThanOrEqual(100);

    server = await startCacheward([
      `--kubeconfig=${plane.kubeconfig}`,
      `--listen=${new URL(server.extender).host}`,
    ]);
    const nodes = await boundNodes(kube, pods);
    await kube.remove(pods);
    return pods.filter((_, at) => nodes[at] !== `n${at % 10}`).map(({ metadata }) => metadata.name);
  }

  it('and after SIGTERM every pod is on its cache', async () => {
    expect(await restartInBurst('SIGTERM')).toEqual([]);
  });

  // The scheduler binds a pod whose scores it could not get, and a kill can fall between a pod's two calls.
  it('and after SIGKILL every pod is on its cache, but for a soft one that was between its two calls', async () => {
    const astray = await restartInBurst('SIGKILL');
    const unscored = [
      ...scheduler.stderr.matchAll(/extender's priority function.* pod="ml\/(sigkill-soft-\d+)"/g),
    ];
    expect(unscored.length).toBeLessThanOrEqual(1);
    expect(astray.filter((name) => name !== unscored[0]?.[1])).toEqual([]);
  });
});
