import { generateKeyPairSync } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { installCrds, storageCrds } from './crds.ts';
import { kubeClient } from './kube.ts';
import { freePort, scratchFile, scratchFolder, start, until } from './processes.ts';

export const ADMIN_TOKEN = 'admin-token';

export function kubeconfigFile(cluster, user) {
  return scratchFile('kubeconfig', {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': 'test',
    clusters: [{ name: 'test', cluster }],
    users: [{ name: 'test', user }],
    contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
  });
}

async function startEtcd(program) {
  const [url, peer] = [`http://127.0.0.1:${await freePort()}`, `http://127.0.0.1:${await freePort()}`];
  const child = start(program, [
    `--data-dir=${scratchFolder()}`,
    `--listen-client-urls=${url}`,
    `--advertise-client-urls=${url}`,
    `--listen-peer-urls=${peer}`,
    `--initial-advertise-peer-urls=${peer}`,
    `--initial-cluster=default=${peer}`,
    '--unsafe-no-fsync',
  ]);
  await until(async () => (await fetch(`${url}/health`)).ok, { child });
  return url;
}

/** Real etcd and kube-apiserver on loopback. No kubelet runs: tests write the statuses of nodes and pods. */
export async function startControlPlane(programs, { crds = storageCrds(), apiServerArgs = [] } = {}) {
  const etcd = await startEtcd(programs.etcd);
  const [port, certDir] = [await freePort(), scratchFolder()];
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const keyFile = scratchFile('key.pem', privateKey.export({ type: 'pkcs1', format: 'pem' }));
  const args = [
    `--etcd-servers=${etcd}`,
    `--cert-dir=${certDir}`,
    `--secure-port=${port}`,
    '--bind-address=127.0.0.1',
    '--advertise-address=127.0.0.1',
    '--endpoint-reconciler-type=none',
    `--token-auth-file=${scratchFile('tokens', `${ADMIN_TOKEN},admin,1,system:masters\n`)}`,
    '--authorization-mode=RBAC',
    '--allow-privileged',
    `--service-account-key-file=${keyFile}`,
    `--service-account-signing-key-file=${keyFile}`,
    '--service-account-issuer=https://127.0.0.1',
    '--service-cluster-ip-range=10.0.0.0/24',
    '--disable-admission-plugins=ServiceAccount,TaintNodesByCondition,StorageObjectInUseProtection',
    ...apiServerArgs,
  ];
  const server = `https://127.0.0.1:${port}`;
  const caFile = join(certDir, 'apiserver.crt');
  const plane = {
    programs,
    server,
    caFile,
    keyFile: join(certDir, 'apiserver.key'),
    etcd,
    kubeconfigFor: (user) => kubeconfigFile({ server, 'certificate-authority': caFile }, user),
    async startApiServer() {
      plane.apiServer = start(programs['kube-apiserver'], args);
      const isReady = () => kubeClient(server, ADMIN_TOKEN, readFileSync(caFile)).request('GET', '/readyz');
      await until(isReady, { child: plane.apiServer, everyMs: 200 });
    },
    async tokenFor(namespace, name) {
      const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${name}/token`;
      return (await plane.kube.request('POST', path, { spec: {} })).status.token;
    },
    startControllers(names) {
      const quiet = ['--leader-elect=false', '--secure-port=0'];
      return start(programs['kube-controller-manager'], [
        `--kubeconfig=${plane.kubeconfig}`,
        `--controllers=${names}`,
        ...quiet,
      ]);
    },
  };
  await plane.startApiServer();
  plane.kube = kubeClient(server, ADMIN_TOKEN, readFileSync(caFile));
  plane.kubeconfig = plane.kubeconfigFor({ token: ADMIN_TOKEN });
  await installCrds(plane.kube, crds);
  return plane;
}
