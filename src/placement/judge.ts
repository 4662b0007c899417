import { rejectionOf } from './filter.ts';
import type { Candidate, Needs } from './model.ts';
import { asSeenBy, bystanderStanding, scoreReader, standingOf } from './score.ts';
import { toVerdict, type Verdict } from './verdict.ts';
import { workerStanding } from './workers.ts';

/** The one evaluation behind filtering, scoring, preemption and `explain`. */
export function judge(needs: Needs, node: Candidate): Verdict {
  const favoured = needs.favours?.(node) ?? false;
  if (needs.indifferent) return toVerdict(0, false, favoured, needs.refusal);
  const rejection = rejectionOf(needs, node);
  if (needs.worker) {
    const { score } = workerStanding(needs.worker, node);
    return toVerdict(score, false, favoured, rejection);
  }
  const { score, holdsData } = scoreReader(needs.uses, node);
  return toVerdict(score, holdsData, favoured, rejection);
}

/** The rows that `judge` scores a node by, in words. */
export function reasonsFor(needs: Needs, node: Candidate): string[] {
  if (needs.indifferent) return ['locality is off'];
  if (needs.worker) return [workerStanding(needs.worker, node).reason];
  if (needs.uses.length === 0) return [bystanderStanding(node).reason];
  return needs.uses.map(
    ({ source }) =>
      `${source.namespace}/${source.name}: ${standingOf(source, asSeenBy(needs.uses, node)).reason}`,
  );
}

/**
 * The nodes that the needs name. Any two others with the same `likenessOf` get the same verdict. Returns
 * nothing if the needs can tell nodes apart in more ways than that, as a selector does.
 */
export function namedNodesOf({ uses, worker, favours }: Needs): string[] | undefined {
  if (worker || favours || uses.some(({ source }) => source.suitable || source.cacheable || source.obstacle))
    return undefined;
  return uses.flatMap(({ source }) => [...source.standings.keys()]);
}

export function likenessOf(node: Candidate): string {
  return JSON.stringify([node.rack, node.zone, node.region, bystanderStanding(node).score]);
}
