import type { DataLocation, HardRule, Source, Topology, Use } from './model.ts';

function domains(places: readonly Topology[], level: keyof Topology): Set<string | undefined> {
  const found = new Set(places.map((place) => place[level]));
  found.delete(undefined);
  return found;
}

export function toSource(location: DataLocation, topologyOf: (nodeName: string) => Topology): Source {
  const serving: Topology[] = [];
  const starting: Topology[] = [];
  for (const [nodeName, { copy }] of location.standings) {
    if (copy === 'serving') serving.push(topologyOf(nodeName));
    if (copy === 'starting') starting.push(topologyOf(nodeName));
  }
  // Spelled out so that every source has one shape, which keeps the per-node loop monomorphic.
  return {
    kind: location.kind,
    system: location.system,
    namespace: location.namespace,
    name: location.name,
    bytes: location.bytes,
    standings: location.standings,
    unplaced: location.unplaced,
    suitable: location.suitable,
    cacheable: location.cacheable,
    obstacle: location.obstacle,
    costOn: location.costOn,
    servedRacks: domains(serving, 'rack'),
    servedZones: domains(serving, 'zone'),
    servedRegions: domains(serving, 'region'),
    zonesWithCopy: domains([...serving, ...starting], 'zone'),
  };
}

export interface Mount {
  readonly source: Source;
  readonly rules: readonly HardRule[];
}

/** Merges mounts of the same data, and shares the score by bytes. An unknown size counts as the mean. */
export function toUses(mounts: readonly Mount[]): Use[] {
  const merged = new Map<string, Mount>();
  for (const { source, rules } of mounts) {
    const id = `${source.system}/${source.namespace}/${source.name}`;
    merged.set(id, { source, rules: [...new Set([...(merged.get(id)?.rules ?? []), ...rules])] });
  }
  const distinct = [...merged.values()];
  const known = distinct.map(({ source }) => source.bytes ?? 0).filter((bytes) => bytes > 0);
  const mean = known.length > 0 ? known.reduce((sum, bytes) => sum + bytes) / known.length : 1;
  return distinct.map(({ source, rules }) => ({
    source,
    rules: source.unplaced ? [] : rules,
    share: (source.bytes || mean) / (mean * distinct.length),
  }));
}

export function holds(location: DataLocation, node: { readonly name: string }): boolean {
  return location.standings.get(node.name)?.copy !== undefined;
}

export function holdersOf(location: DataLocation): string[] {
  return [...location.standings].filter(([, { copy }]) => copy).map(([nodeName]) => nodeName);
}

export const PROXIMITIES = ['local', 'rack', 'zone', 'region', 'remote'] as const;
export type Proximity = (typeof PROXIMITIES)[number];

export function proximityOf(source: Source, node: Topology & { readonly name: string }): Proximity {
  if (holds(source, node)) return 'local';
  if (source.servedRacks.has(node.rack)) return 'rack';
  if (source.servedZones.has(node.zone)) return 'zone';
  return source.servedRegions.has(node.region) ? 'region' : 'remote';
}
