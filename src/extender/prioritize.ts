import type { Verb } from '../http/routes.ts';
import type { LocalityIndex } from '../locality/locality-index.ts';
import { MAX_SCORE } from '../placement/score.ts';
import { scoreIn } from '../placement/verdict.ts';
import { escapedName, type Offer, readOffer } from './offer.ts';

const NEXT_HOST = ',{"Host":"';
const AFTER_HOST = Array.from({ length: MAX_SCORE + 1 }, (_, score) => `","Score":${score}}`);
const BETWEEN_HOSTS = AFTER_HOST.map((ending) => ending + NEXT_HOST);

/** Every host is listed, zeros too: from Kubernetes 1.35 only listed hosts get a random tie-break. */
function scoresJson(offer: Offer, verdicts: Uint16Array): string {
  if (verdicts.length === 0) return '[]';
  let json = '[{"Host":"';
  for (let at = 0; at < verdicts.length; at++) {
    const endings = at < verdicts.length - 1 ? BETWEEN_HOSTS : AFTER_HOST;
    json += escapedName(offer, at) + endings[scoreIn(verdicts[at] as number)];
  }
  return `${json}]`;
}

export function createPrioritize(index: LocalityIndex): Verb {
  return async (body) => {
    const offer = readOffer(body);
    return index.rank(index.wishesOf(offer.pod), (ranking) => ({
      json: scoresJson(offer, ranking.verdictsFor(offer)),
    }));
  };
}
