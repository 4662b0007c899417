/**
 * What the rules say about one node, packed into 16 bits so that the answers for a whole cluster fit one
 * small typed array. From the lowest bit: the score (4), two flags, a marker that keeps it non-zero, and
 * the number of the rejection.
 */
export type Verdict = number;

const SCORE_MASK = 0b1111;
const HOLDS_DATA = 1 << 4;
const FAVOURED = 1 << 5;
const JUDGED = 1 << 6;
const REJECTION_SHIFT = 7;

// Rejections are constants, so this list stays a few dozen long.
const rejections: (string | undefined)[] = [undefined];

export function toVerdict(score: number, holdsData: boolean, favoured: boolean, rejection?: string): Verdict {
  let number = rejections.indexOf(rejection);
  if (number < 0) number = rejections.push(rejection) - 1;
  return (
    score | (holdsData ? HOLDS_DATA : 0) | (favoured ? FAVOURED : 0) | JUDGED | (number << REJECTION_SHIFT)
  );
}

export const scoreIn = (verdict: Verdict): number => verdict & SCORE_MASK;
export const holdsData = (verdict: Verdict): boolean => (verdict & HOLDS_DATA) !== 0;
export const isFavoured = (verdict: Verdict): boolean => (verdict & FAVOURED) !== 0;
/** A small number for each reason, and 0 for none. */
export const rejectionNumber = (verdict: Verdict): number => verdict >> REJECTION_SHIFT;
export const isRejected = (verdict: Verdict): boolean => rejectionNumber(verdict) !== 0;
export const rejectionIn = (verdict: Verdict): string | undefined => rejections[rejectionNumber(verdict)];
