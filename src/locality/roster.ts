import type { Cluster } from '../cluster/cluster.ts';
import { NO_LABELS } from '../cluster/input.ts';
import { intern } from '../cluster/intern.ts';
import { topologyIn } from '../cluster/topology.ts';
import { likenessOf } from '../placement/judge.ts';
import type { Candidate } from '../placement/model.ts';
import type { Labels } from '../placement/selector.ts';
import type { CacheWorkers } from '../storage/system.ts';

/** Numbers the nodes, so that answers about all of them fit an array, and notes when each last changed. */
export class Roster {
  /** Moves on with every change to a node or its tenants. */
  clock = 0;
  readonly slots = new Map<string, number>();
  readonly changedAt: number[] = [];
  readonly #candidates: (Candidate | undefined)[] = [];
  /** By slot. Zero until it is needed. */
  readonly #likenesses: number[] = [];
  readonly #likenessNumbers = new Map<string, number>();
  readonly #freeSlots: number[] = [];
  readonly #cluster: Cluster;
  readonly #workers: readonly CacheWorkers[];

  constructor(cluster: Cluster, workers: readonly CacheWorkers[]) {
    this.#cluster = cluster;
    this.#workers = workers;
    cluster.nodes.onChange((before, after, name) => {
      if (!before) this.slots.set(intern(name), this.#freeSlots.pop() ?? this.changedAt.length);
      this.#touch(name);
      if (after) return;
      this.#freeSlots.push(this.slots.get(name) as number);
      this.slots.delete(name);
    });
    for (const each of workers) each.onTenantsChange((name) => this.#touch(name));
  }

  /** `offeredLabels` serve for a node that the scheduler has seen before we have. */
  candidate(name: string, offeredLabels: Labels = NO_LABELS): Candidate {
    const slot = this.slots.get(name);
    return slot === undefined ? this.#describe(name, offeredLabels) : this.candidateAt(slot, name);
  }

  candidateAt(slot: number, name: string): Candidate {
    this.#candidates[slot] ??= this.#describe(name, NO_LABELS);
    return this.#candidates[slot];
  }

  /** A small number that nodes with the same `likenessOf` share. */
  likenessAt(slot: number, name: string): number {
    this.#likenesses[slot] ||= this.#numberOf(likenessOf(this.candidateAt(slot, name)));
    return this.#likenesses[slot];
  }

  #numberOf(likeness: string): number {
    const number = this.#likenessNumbers.get(likeness) ?? this.#likenessNumbers.size + 1;
    this.#likenessNumbers.set(likeness, number);
    return number;
  }

  #describe(name: string, offeredLabels: Labels): Candidate {
    const labels = this.#cluster.nodes.get(name)?.labels ?? offeredLabels;
    const { rack, zone, region } = topologyIn(labels, this.#cluster.topologyKeys);
    return {
      name,
      labels,
      rack,
      zone,
      region,
      tenants: this.#workers.flatMap((each) => each.tenantsOn(name)),
    };
  }

  #touch(name: string): void {
    const slot = this.slots.get(name);
    if (slot === undefined) return;
    this.#candidates[slot] = undefined;
    this.#likenesses[slot] = 0;
    this.changedAt[slot] = ++this.clock;
  }
}
