import { isRecord } from '../cluster/input.ts';
import { parseJson } from '../http/request.ts';

const MARKER = Buffer.from(',"NodeNames":["');
const PLAIN_NAMES = /^[-.\w]+(?:","[-.\w]+)*$/;
const CLOSING = /"\]\}[ \t\r\n]*$/;
/** Past this, the general reader and its limits take over. 50,000 of the longest names fit. */
const MAX_BYTES = 13_000_000;

/** Twenty times the largest cluster that Kubernetes supports. */
export const MAX_NODES = 100_000;

export interface SplitBody {
  /** The request without its `NodeNames`. */
  readonly rest: Record<string, unknown>;
  /** Cut off one past `MAX_NODES`. */
  readonly names: string[];
  /** The list as it was sent. No name in it needs escaping. */
  readonly namesJson: string;
}

/**
 * Reads the exact form that kube-scheduler sends, where plain names come last, several times faster than
 * `JSON.parse`. For any other body it returns nothing.
 */
export function splitNameList(body: Buffer): SplitBody | undefined {
  const at = body.length <= MAX_BYTES ? body.indexOf(MARKER) : -1;
  const closing = CLOSING.exec(body.toString('latin1', Math.max(0, body.length - 8)));
  if (at < 0 || !closing) return undefined;
  const namesJson = body.toString('latin1', at + MARKER.length - 2, body.length - closing[0].length + 2);
  const joined = namesJson.slice(2, -2);
  if (!PLAIN_NAMES.test(joined)) return undefined;
  try {
    // This parses only if the marker stands at the top level, outside any string.
    const rest = parseJson(Buffer.concat([body.subarray(0, at), Buffer.from(',"NodeNames":null}')]));
    return isRecord(rest) ? { rest, names: joined.split('","', MAX_NODES + 1), namesJson } : undefined;
  } catch {
    return undefined;
  }
}
