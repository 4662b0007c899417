import { readFileSync } from 'node:fs';
import { load } from 'js-yaml';
import { afterAll, expect, it } from 'vitest';
import { createProgram } from '../../src/cli/program.ts';
import { ANY_PORTS, cacheward, cachewardJson } from '../support/cacheward.ts';
import { kubeconfigFile } from '../support/control-plane.ts';
import { cleanUp, freePort, scratchFile, scratchFolder } from '../support/processes.ts';

const SNAPSHOT = '--snapshot=examples/cluster.yaml';
const NO_CLUSTER = { env: { HOME: scratchFolder(), KUBECONFIG: '', KUBERNETES_SERVICE_HOST: '' } };
const unreachable = `--kubeconfig=${kubeconfigFile({ server: `https://127.0.0.1:${await freePort()}` }, { token: 'hunter2' })}`;
afterAll(cleanUp);

it.each([
  [['status'], '--snapshot'],
  [['serve'], '--snapshot'],
  [['status', '--snapshot=nowhere.yaml'], 'nowhere.yaml: no such file'],
  [['status', SNAPSHOT, unreachable], 'cannot be used with'],
  [['status', SNAPSHOT, '-o', 'xml'], 'Allowed choices are table, json'],
  [['status', unreachable], 'cannot read the cluster at https://127.0.0.1'],
  [['status', unreachable, '--context=prod'], 'no usable context "prod"; pass --context with one of test'],
  [['status', `--kubeconfig=${scratchFile('config', 'token: hunter2\n  users: [')}`], 'config: '],
  [['statsu'], 'Did you mean status?'],
  [['explain', 'ml/nobody', SNAPSHOT], 'no such pod in the snapshot'],
  [['explain', 'examples/cluster.yaml', SNAPSHOT], 'holds 4 pods or workloads'],
  [['explain', 'examples/pod.yaml', '--snapshot=examples/pod.yaml'], 'there are no nodes'],
  [['serve', SNAPSHOT, '--listen=10280'], 'Expected host:port'],
  [['serve', SNAPSHOT, '--zone-label=a b'], 'Expected a label key'],
  [['serve', SNAPSHOT, '--route-volumes=ceph'], 'ceph is not one of cstor, ndm, storageos, longhorn'],
  [['serve', SNAPSHOT, '--webhook-listen=127.0.0.1:0'], 'go together'],
  [['serve', SNAPSHOT, ...ANY_PORTS, '--tls-cert-dir=examples'], 'examples/tls.crt: no such file'],
  [
    ['serve', SNAPSHOT, '--scheduler-config-file=LICENSE', '--scheduler-config-pipe=LICENSE'],
    'is not a named pipe',
  ],
  [['scheduler-config', '--url=127.0.0.1:10280'], 'Expected a URL'],
  [['scheduler-config', '--url=https://127.0.0.1:10280'], 'needs --ca-file'],
])('%j fails with one line: %s', async (args, cause) => {
  const { code, stdout, stderr } = await cacheward(args, NO_CLUSTER);
  expect([code, stdout, stderr.includes('hunter2')]).toEqual([1, '', false]);
  expect(stderr.split('\n')).toEqual([expect.stringContaining(cause), '']);
});

it('reads flags from the environment, where false means false', async () => {
  const profileWith = async (value) =>
    (
      await cachewardJson(['scheduler-config'], {
        env: { CACHEWARD_URL: 'http://127.0.0.1:1', CACHEWARD_DEFAULT_SCHEDULER: value },
      })
    ).profiles[0].schedulerName;
  expect([await profileWith('true'), await profileWith('false')]).toEqual(['default-scheduler', 'cacheward']);
  await expect(profileWith('maybe')).rejects.toThrow('CACHEWARD_DEFAULT_SCHEDULER must be true or false');
});

it.each([
  [[], { filterVerb: 'shortlist', ignorable: false }],
  [['--default-scheduler'], { filterVerb: 'filter', ignorable: true, httpTimeout: '1s' }],
])('scheduler-config %j prints YAML with %j', async (args, expected) => {
  const config = load(
    (await cacheward(['scheduler-config', '--url=http://127.0.0.1:10280/', ...args])).stdout,
  );
  expect(config.extenders).toMatchObject([
    { urlPrefix: 'http://127.0.0.1:10280', weight: 8, nodeCacheCapable: true, ...expected },
  ]);
});

it('says in a table what explain cannot know, and what it left out', async () => {
  const { stdout } = await cacheward(['explain', '-', SNAPSHOT, '--limit=2'], {
    input: readFileSync('examples/pod.yaml', 'utf8').replace('photos', 'typo'),
  });
  expect(stdout).toMatch(
    /leaves out claim typo: not found in namespace ml[\s\S]*and 6 more nodes[\s\S]*whether a node has room/,
  );
});

it('documents every flag', () => {
  const flags = createProgram().commands.flatMap(({ options }) => options.map(({ long }) => long));
  const page = readFileSync('docs/command-line.md', 'utf8');
  expect(flags.filter((flag) => !new RegExp(`${flag}[\` ]`).test(page))).toEqual([]);
});
