import fc from 'fast-check';
import { expect, it } from 'vitest';
import { range } from '../../test/support/objects.ts';
import { defaultSampleSize, pickOne, shortlist, survivors } from './shortlist.ts';
import { holdsData, scoreIn, toVerdict } from './verdict.ts';

const many = (count, score, { holds = false, favoured = false } = {}) =>
  range(count, () => toVerdict(score, holds, favoured));
const listOf = (...groups) => Uint16Array.from(groups.flat());

it.each([
  [100, 100],
  [200, 100],
  [500, 230],
  [1000, 420],
  [2000, 680],
  [5000, 500],
  [10_000, 500],
])('of %i nodes, kube-scheduler samples %i', (nodes, sampled) =>
  expect(defaultSampleSize(nodes)).toBe(sampled),
);

it('keeps every holder and the 100 nearest others, and no rejected node', () => {
  const verdict = fc
    .tuple(fc.nat(10), fc.nat(9), fc.boolean(), fc.nat(5))
    .map(([score, holds, favoured, rejected]) =>
      toVerdict(score, holds === 0, favoured, rejected === 0 ? 'no' : undefined),
    );
  const lists = fc.array(verdict, { maxLength: 600, size: 'max' }).map(listOf);
  fc.assert(
    fc.property(lists, fc.nat(), fc.constantFrom(undefined, 230), (verdicts, turn, sampleSize) => {
      const kept = shortlist(verdicts, turn, sampleSize);
      const feasible = survivors(verdicts);
      const isHolder = (at) => holdsData(verdicts[at]);
      const bestScores = (positions) =>
        positions
          .filter((at) => !isHolder(at))
          .map((at) => scoreIn(verdicts[at]))
          .sort((a, b) => b - a);
      expect(kept.toSorted((a, b) => a - b)).toEqual(feasible.filter((at) => kept.includes(at)));
      expect(kept.filter(isHolder)).toEqual(feasible.filter(isHolder));
      expect(bestScores(kept).slice(0, 100)).toEqual(bestScores(feasible).slice(0, 100));
      expect(bestScores(kept)).toHaveLength(Math.min(sampleSize ?? 100, bestScores(feasible).length));
    }),
  );
});

it('shows every equal node within a few calls', () => {
  const verdicts = listOf(many(450, 2));
  expect(new Set(range(5, (turn) => shortlist(verdicts, turn)).flat()).size).toBe(450);
});

it('shows a pod with preferences the nodes that it favours, and others that we score low', () => {
  const verdicts = listOf(many(2000, 5), many(1, 0, { favoured: true }), many(2000, 0));
  const lists = range(14, (turn) => shortlist(verdicts, turn, 500));
  expect(lists.every((kept) => kept.includes(2000))).toBe(true);
  expect(new Set(lists.flat()).size).toBeGreaterThan(3800);
});

it('promises the best node, then the favoured, then the cheapest, then each in turn', () => {
  const verdicts = listOf(many(1, 4, { favoured: true }), many(1, 5), many(3, 5, { favoured: true }), [
    toVerdict(10, false, true, 'no'),
  ]);
  expect(range(3, (turn) => pickOne(verdicts, turn, (at) => (at === 2 ? 9 : 1)))).toEqual([[3], [4], [3]]);
  expect(pickOne(listOf([toVerdict(10, false, true, 'no')]), 0, () => 0)).toEqual([]);
});
