import * as v from 'valibot';
import { InputError, isRecord, listOf, parse, stringMap } from '../cluster/input.ts';
import { type Pod, readPod } from '../cluster/pods.ts';
import { parseJson } from '../http/request.ts';
import type { OfferedNodes } from '../locality/ranking.ts';
import { MAX_NODES, type NameList, splitNameList, toNameList } from './name-list.ts';

/** A pod and the nodes that the scheduler offers it, in either request form. */
export interface Offer extends OfferedNodes, NameList {
  readonly pod: Pod;
  /** Set when the scheduler sent whole nodes, and so wants whole nodes back. */
  readonly nodes?: readonly unknown[];
}

export function readEnvelope(request: unknown): Record<string, unknown> & { Pod: Pod } {
  if (!isRecord(request)) throw new InputError('the body must be a JSON object');
  if (!isRecord(request.Pod)) throw new InputError('Pod is missing, or not an object (keys are capitalised)');
  return { ...request, Pod: readPod(request.Pod, 'Pod') };
}

export function checkCount(list: unknown): void {
  if (Array.isArray(list) && list.length > MAX_NODES)
    throw new InputError(`more than ${MAX_NODES} nodes are offered`);
}

const nameList = v.array(v.string());
const nodeList = v.object({
  items: listOf(v.object({ metadata: v.object({ name: v.string(), labels: stringMap }) })),
});

function readWholeNodes(pod: Pod, list: unknown): Offer {
  const nodes = isRecord(list) ? list.items : undefined;
  checkCount(nodes);
  const { items } = parse(nodeList, list, 'Nodes');
  return {
    pod,
    nodes: Array.isArray(nodes) ? nodes : [],
    ...toNameList(items.map(({ metadata }) => metadata.name)),
    labelsAt: (at) => items[at]?.metadata.labels,
  };
}

export function readOffer(body: Buffer): Offer {
  const split = splitNameList(body);
  const { Pod: pod, NodeNames, Nodes } = readEnvelope(split?.rest ?? parseJson(body));
  checkCount(split?.list.names ?? NodeNames);
  if (split) return { pod, ...split.list };
  if (NodeNames != null) return { pod, ...toNameList(parse(nameList, NodeNames, 'NodeNames')) };
  if (Nodes != null) return readWholeNodes(pod, Nodes);
  throw new InputError('the body needs NodeNames or Nodes');
}
