import { afterAll, describe, expect, it } from 'vitest';
import { startCacheward } from '../support/cacheward.ts';
import { startControlPlane } from '../support/control-plane.ts';
import { cachedOn, node, pod, range } from '../support/objects.ts';
import { cleanUp, until } from '../support/processes.ts';
import { CONTROL_PLANE, findPrograms } from '../support/programs.ts';
import { boundNodes, startPair } from '../support/scheduler.ts';

const programs = findPrograms(CONTROL_PLANE);

describe.skipIf(!programs)('SIGKILL in a burst of 500 pods', () => {
  afterAll(cleanUp);

  it('loses none, and puts none off its cache', async () => {
    const plane = await startControlPlane(programs);
    const { kube } = plane;
    await kube.create(
      range(200, (at) => node(`n${at}`)),
      range(10, (at) => cachedOn(`set-${at}`, [`n${at}`])),
    );
    const { server } = await startPair(plane);
    const pods = range(500, (at) =>
      pod(`p${at}`, {
        claims: [`set-${at % 10}`],
        locality: at % 2 ? 'required' : undefined,
        scheduler: 'cacheward',
      }),
    );

    await kube.create(pods.slice(0, 100));
    const rest = kube.create(pods.slice(100));
    await until(async () => (await kube.get(pods[99])).spec.nodeName);
    await server.stop('SIGKILL');
    await rest;
    expect((await kube.list('Pod', 'fieldSelector=spec.nodeName=')).length).toBeGreaterThan(0);

    await startCacheward([`--kubeconfig=${plane.kubeconfig}`, `--listen=${new URL(server.extender).host}`]);
    expect(await boundNodes(kube, pods)).toEqual(range(500, (at) => `n${at % 10}`));
  });
});
