import type { Standing } from '../../placement/model.ts';
import type { CreateSystem } from '../system.ts';
import { namesIfUp, standingsFor, volumeLocation, volumeReports } from '../volumes.ts';
import { REPLICAS, type Replica, VOLUMES } from './objects.ts';

const NAME = 'longhorn';
const DRIVER = 'driver.longhorn.io';

const HEALTHY: Standing = { score: 10, reason: 'has a healthy replica', copy: 'serving' };
const FIRST_REPLICA: Standing = {
  score: 7,
  reason: 'will have a replica of the new volume',
  copy: 'starting',
};

export const createLonghorn: CreateSystem = (cluster) => {
  const volumes = cluster.table(VOLUMES);
  const volumesByName = volumes.groupBy((volume) => [volume.name]);
  const replicasByVolume = cluster.table(REPLICAS).groupBy((replica) => [replica.volumeName]);

  const nodesWith = (state: Replica['state'], volumeName: string | undefined): string[] => {
    const replicas = replicasByVolume.get(volumeName).filter((replica) => replica.state === state);
    return namesIfUp(replicas.map(({ nodeName }) => cluster.nodes.get(nodeName ?? '')));
  };

  const reports = volumeReports(cluster, NAME, volumes, ({ name, bytes, robustness, desiredReplicas }) => ({
    name,
    bytes,
    phase: robustness,
    desiredReplicas,
    healthyNodes: nodesWith('healthy', name),
  }));

  return {
    name: NAME,
    mainTable: volumes,
    collectors: [reports.collector],
    volumes: reports.volumes,
    owns: (claim) => cluster.driverOf(claim) === DRIVER,
    locate(claim) {
      const handle = cluster.volumeOf(claim)?.handle;
      const [volume] = volumesByName.get(handle);
      if (!handle || volumes.absent || volume?.indirect) return undefined;
      // No replica turns healthy before the first attach, so waiting for one would never end.
      const isNew = volume?.blank && replicasByVolume.get(handle).every(({ state }) => state === 'empty');
      const standings = new Map(
        isNew
          ? standingsFor(nodesWith('empty', handle), FIRST_REPLICA)
          : standingsFor(nodesWith('healthy', handle), HEALTHY),
      );
      const unplaced = isNew && standings.size === 0;
      return volumeLocation(NAME, claim, { bytes: volume?.bytes ?? claim.bytes, standings, unplaced });
    },
  };
};
