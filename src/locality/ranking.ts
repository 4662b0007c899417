import { judge } from '../placement/judge.ts';
import type { Labels } from '../placement/selector.ts';
import type { Resolution } from './resolver.ts';
import type { Roster } from './roster.ts';

const UNJUDGED = 0;

export interface OfferedNodes {
  readonly names: readonly string[];
  readonly labelsAt?: (at: number) => Labels | undefined;
}

/** The verdicts for one set of wishes. A node is judged when it is first offered, and again after it changes. */
export class Ranking {
  readonly needs: Resolution;
  readonly #roster: Roster;
  #verdicts = new Uint16Array(0);
  #clock = 0;

  constructor(needs: Resolution, roster: Roster) {
    this.needs = needs;
    this.#roster = roster;
  }

  verdictsFor({ names, labelsAt }: OfferedNodes): Uint16Array {
    this.#catchUp();
    const roster = this.#roster;
    const known = this.#verdicts;
    const verdicts = new Uint16Array(names.length);
    for (let at = 0; at < names.length; at++) {
      const name = names[at] as string;
      const slot = roster.slots.get(name);
      if (slot === undefined) {
        verdicts[at] = judge(this.needs, roster.candidate(name, labelsAt?.(at)));
        continue;
      }
      if (known[slot] === UNJUDGED) known[slot] = judge(this.needs, roster.candidateAt(slot, name));
      verdicts[at] = known[slot] as number;
    }
    return verdicts;
  }

  #catchUp(): void {
    const { clock, changedAt } = this.#roster;
    if (clock === this.#clock) return;
    if (this.#verdicts.length < changedAt.length) this.#verdicts = new Uint16Array(changedAt.length);
    for (let slot = 0; slot < changedAt.length; slot++) {
      if ((changedAt[slot] as number) > this.#clock) this.#verdicts[slot] = UNJUDGED;
    }
    this.#clock = clock;
  }
}
