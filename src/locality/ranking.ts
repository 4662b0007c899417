import { judge, namedNodesOf } from '../placement/judge.ts';
import type { Labels } from '../placement/selector.ts';
import type { Verdict } from '../placement/verdict.ts';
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
  /** Set if every other node can share the verdict of those that are like it. */
  readonly #namedNodes: readonly string[] | undefined;
  #verdicts = new Uint16Array(0);
  #clock = 0;

  constructor(needs: Resolution, roster: Roster) {
    this.needs = needs;
    this.#roster = roster;
    this.#namedNodes = namedNodesOf(needs);
  }

  verdictsFor({ names, labelsAt }: OfferedNodes): Uint16Array {
    this.#catchUp();
    const { slots } = this.#roster;
    const known = this.#verdicts;
    const byLikeness = new Uint16Array(this.#namedNodes ? known.length : 0);
    const verdicts = new Uint16Array(names.length);
    for (let at = 0; at < names.length; at++) {
      const name = names[at] as string;
      const slot = slots.get(name);
      if (slot === undefined) {
        verdicts[at] = judge(this.needs, this.#roster.candidate(name, labelsAt?.(at)));
        continue;
      }
      if (known[slot] === UNJUDGED) known[slot] = this.#judgeAt(slot, name, byLikeness);
      verdicts[at] = known[slot] as number;
    }
    return verdicts;
  }

  #judgeAt(slot: number, name: string, byLikeness: Uint16Array): Verdict {
    if (!this.#namedNodes) return judge(this.needs, this.#roster.candidateAt(slot, name));
    const likeness = this.#roster.likenessAt(slot, name);
    const verdict = byLikeness[likeness] || judge(this.needs, this.#roster.candidateAt(slot, name));
    byLikeness[likeness] = verdict;
    return verdict;
  }

  #catchUp(): void {
    const { clock, changedAt, slots } = this.#roster;
    if (clock === this.#clock) return;
    if (this.#verdicts.length < changedAt.length) this.#verdicts = new Uint16Array(changedAt.length);
    const verdicts = this.#verdicts;
    const seen = this.#clock;
    for (let slot = 0; slot < changedAt.length; slot++) {
      if ((changedAt[slot] as number) > seen) verdicts[slot] = UNJUDGED;
    }
    this.#clock = clock;
    // Judged ahead of the rest, so that they neither lend a verdict nor borrow one.
    for (const name of this.#namedNodes ?? []) {
      const slot = slots.get(name);
      if (slot !== undefined) verdicts[slot] ||= judge(this.needs, this.#roster.candidateAt(slot, name));
    }
  }
}
