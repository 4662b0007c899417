import type { Reply, Telemetry } from '../http/routes.ts';
import { isRejected, rejectionIn } from '../placement/verdict.ts';
import { joinNames } from './name-list.ts';
import type { Offer } from './offer.ts';

const NEXT_NODE = ',"';

function keptJson({ names, nodes, json }: Offer, kept: readonly number[]): Reply['json'] {
  if (nodes) return ['"Nodes":{"items":', JSON.stringify(kept.map((at) => nodes[at])), '}'];
  return ['"NodeNames":', kept.length === names.length ? json : JSON.stringify(kept.map((at) => names[at]))];
}

function rejectionsJson(offer: Offer, verdicts: Uint16Array, telemetry: Telemetry): Reply['json'] {
  const tallies: { reason: string; ending: Buffer; nodes: number }[] = [];
  for (let at = 0; at < verdicts.length; at++) {
    const verdict = verdicts[at] as number;
    if (!isRejected(verdict)) continue;
    const reason = rejectionIn(verdict) as string;
    tallies[verdict] ??= { reason, ending: Buffer.from(`":${JSON.stringify(reason)}${NEXT_NODE}`), nodes: 0 };
    tallies[verdict].nodes++;
  }
  if (tallies.length === 0) return [];
  for (const { reason, nodes } of Object.values(tallies)) telemetry.onRejections(reason, nodes);
  return [
    '"',
    joinNames(offer, (at) => tallies[verdicts[at] as number]?.ending).subarray(0, -NEXT_NODE.length),
  ];
}

export function filterReply(
  offer: Offer,
  verdicts: Uint16Array,
  kept: readonly number[],
  telemetry: Telemetry,
): Reply {
  // Rejections are unresolvable, because evicting a pod does not bring data to a node.
  const opening = ',"FailedNodes":{},"FailedAndUnresolvableNodes":{';
  return {
    json: [
      '{',
      ...keptJson(offer, kept),
      opening,
      ...rejectionsJson(offer, verdicts, telemetry),
      '},"Error":""}',
    ],
  };
}
