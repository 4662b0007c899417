import { fileURLToPath } from 'node:url';
import { output, scratchFile } from './processes.ts';

export const CHART = fileURLToPath(new URL('../../deploy/chart', import.meta.url));
export const NAMESPACE = 'cacheward';

export const inRelease = (apiVersion, kind, name = 'cacheward') => ({
  apiVersion,
  kind,
  metadata: { namespace: NAMESPACE, name },
});

export function helm(plane, ...args) {
  return output(plane.programs.helm, [
    ...args,
    `--kubeconfig=${plane.kubeconfig}`,
    `--namespace=${NAMESPACE}`,
  ]);
}

/** Installs or upgrades the release, and returns its Deployment. */
export async function release(plane, values) {
  await helm(
    plane,
    'upgrade',
    '--install',
    '--create-namespace',
    'cacheward',
    CHART,
    `--values=${scratchFile('values.json', values)}`,
  );
  return plane.kube.get(inRelease('apps/v1', 'Deployment'));
}
