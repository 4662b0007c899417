import { MAX_SCORE } from './score.ts';
import { holdsData, isFavoured, isRejected, scoreIn } from './verdict.ts';

/** kube-scheduler never scores fewer feasible nodes than this either. */
const MIN_OTHERS = 100;

/** How many feasible nodes kube-scheduler looks for under its default sampling. */
export function defaultSampleSize(clusterSize: number): number {
  const percentage = Math.max(5, 50 - Math.floor(clusterSize / 125));
  return Math.max(MIN_OTHERS, Math.floor((clusterSize * percentage) / 100));
}

/** The positions of the nodes that were not rejected. */
export function survivors(verdicts: Uint16Array): number[] {
  const kept: number[] = [];
  for (let at = 0; at < verdicts.length; at++) {
    if (!isRejected(verdicts[at] ?? 0)) kept.push(at);
  }
  return kept;
}

/** A window of `count` positions that moves on by its own width with each turn. */
function rotate(positions: readonly number[], count: number, turn: number): readonly number[] {
  if (count <= 0) return [];
  if (positions.length <= count) return positions;
  const start = (turn * count) % positions.length;
  const window = positions.slice(start, start + count);
  return window.concat(positions.slice(0, count - window.length));
}

/** The lowest score that one of the nearest others has. */
function cutoffScore(verdicts: Uint16Array): number {
  const counts = new Array<number>(MAX_SCORE + 1).fill(0);
  for (let at = 0; at < verdicts.length; at++) {
    const verdict = verdicts[at] ?? 0;
    if (!isRejected(verdict) && !holdsData(verdict)) (counts[scoreIn(verdict)] as number)++;
  }
  let score = MAX_SCORE;
  for (let found = counts[score] ?? 0; score > 0 && found < MIN_OTHERS; ) found += counts[--score] ?? 0;
  return score;
}

function holdersAndNearest(verdicts: Uint16Array, turn: number): { holders: number[]; others: number[] } {
  const holders: number[] = [];
  const byScore: number[][] = [];
  const cutoff = cutoffScore(verdicts);
  for (let score = cutoff; score <= MAX_SCORE; score++) byScore.push([]);
  for (let at = 0; at < verdicts.length; at++) {
    const verdict = verdicts[at] ?? 0;
    if (isRejected(verdict)) continue;
    if (holdsData(verdict)) holders.push(at);
    else if (scoreIn(verdict) >= cutoff) byScore[scoreIn(verdict) - cutoff]?.push(at);
  }
  const others: number[] = [];
  for (const tier of byScore.reverse()) others.push(...rotate(tier, MIN_OTHERS - others.length, turn));
  return { holders, others };
}

/**
 * Trims the survivors to the nodes that hold the data and the nearest others. With `sampleSize`, for a pod
 * that has preferences of its own, it adds nodes that the pod favours and then nodes picked without regard
 * to our scores, since a trim by our scores alone would overrule the pod.
 */
export function shortlist(verdicts: Uint16Array, turn: number, sampleSize?: number): number[] {
  const { holders, others } = holdersAndNearest(verdicts, turn);
  const kept = holders.concat(others);
  if (sampleSize === undefined) return kept;
  const isKept = new Uint8Array(verdicts.length);
  const feasible = survivors(verdicts);
  const keepMore = (count: number, suits: (verdict: number) => boolean): void => {
    for (const at of kept) isKept[at] = 1;
    const rest = feasible.filter((at) => isKept[at] === 0 && suits(verdicts[at] ?? 0));
    kept.push(...rotate(rest, count, turn));
  };
  keepMore(MIN_OTHERS, isFavoured);
  keepMore(holders.length + sampleSize - kept.length, () => true);
  return kept;
}

/** The one node to promise: by score, then by the pod's own preference, then by cost, then in turn. */
export function pickOne(verdicts: Uint16Array, turn: number, costAt: (at: number) => number): number[] {
  const rankAt = (at: number): number =>
    scoreIn(verdicts[at] ?? 0) * 2 + Number(isFavoured(verdicts[at] ?? 0));
  const lowestBy = (positions: number[], measure: (at: number) => number): number[] => {
    const lowest = positions.reduce((least, at) => Math.min(least, measure(at)), Number.POSITIVE_INFINITY);
    return positions.filter((at) => measure(at) === lowest);
  };
  const best = lowestBy(survivors(verdicts), (at) => -rankAt(at));
  return [...rotate(lowestBy(best, costAt), 1, turn)];
}
