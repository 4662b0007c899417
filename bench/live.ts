import assert from 'node:assert';
import { readdirSync } from 'node:fs';
import { setPriority } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { startControlPlane } from '../test/support/control-plane.ts';
import { scratchFile, start } from '../test/support/processes.ts';
import { CONTROL_PLANE } from '../test/support/programs.ts';
import { progress, required } from './measure.ts';

/** In a cluster these run on other machines. Here they get only the processor time that the measured pair leaves. */
function yieldProcessor({ pid }) {
  for (const thread of readdirSync(`/proc/${pid}/task`)) setPriority(Number(thread), 19);
}

export async function liveCluster(cluster) {
  const plane = await startControlPlane(required(CONTROL_PLANE));
  progress(`creating ${cluster.objects.length} objects`);
  await plane.kube.create(cluster.objects);
  return plane;
}

/** Returns a function that stops the churn and gives the rate of changes that it reached. */
export async function startChurn(plane, { caches, names }, settings) {
  const file = scratchFile('churn.json', {
    server: plane.server,
    caFile: plane.caFile,
    caches,
    names,
    ...settings,
  });
  const child = start(process.execPath, ['--import=tsx', 'bench/churn.ts', file]);
  await sleep(2000);
  assert.ok(child.isRunning(), child.stderr);
  for (const each of [child, plane.apiServer, plane.etcdServer]) yieldProcessor(each);
  return async () => {
    assert.equal(await child.stop(), 0, child.stderr);
    return Number(child.stdout);
  };
}
