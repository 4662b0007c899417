import { jsonReply, type Reply, type Telemetry } from '../http/routes.ts';
import { rejectionIn, rejectionNumber } from '../placement/verdict.ts';
import { joinNames } from './name-list.ts';
import type { Offer } from './offer.ts';

type Pieces = (string | Buffer)[];

const NEXT_NODE = ',"';

function keptJson({ names, nodes, json }: Offer, kept: readonly number[]): Pieces {
  if (nodes) return ['"Nodes":{"items":', JSON.stringify(kept.map((at) => nodes[at])), '}'];
  return ['"NodeNames":', kept.length === names.length ? json : JSON.stringify(kept.map((at) => names[at]))];
}

function rejectionsJson(offer: Offer, verdicts: Uint16Array, telemetry: Telemetry): Pieces {
  const tallies: { reason: string; ending: Buffer; nodes: number }[] = [];
  for (let at = 0; at < verdicts.length; at++) {
    const number = rejectionNumber(verdicts[at] as number);
    if (number === 0) continue;
    const reason = rejectionIn(verdicts[at] as number) as string;
    tallies[number] ??= { reason, ending: Buffer.from(`":${JSON.stringify(reason)}${NEXT_NODE}`), nodes: 0 };
    tallies[number].nodes++;
  }
  if (tallies.length === 0) return [];
  for (const { reason, nodes } of Object.values(tallies)) telemetry.onRejections(reason, nodes);
  const entries = joinNames(offer, (at) => tallies[rejectionNumber(verdicts[at] as number)]?.ending);
  return ['"', entries.subarray(0, -NEXT_NODE.length)];
}

export function filterReply(
  offer: Offer,
  verdicts: Uint16Array,
  kept: readonly number[],
  telemetry: Telemetry,
): Reply {
  // Rejections are unresolvable, because evicting a pod does not bring data to a node.
  const opening = ',"FailedNodes":{},"FailedAndUnresolvableNodes":{';
  return jsonReply(
    '{',
    ...keptJson(offer, kept),
    opening,
    ...rejectionsJson(offer, verdicts, telemetry),
    '},"Error":""}',
  );
}
