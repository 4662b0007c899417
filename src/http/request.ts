import type { IncomingMessage } from 'node:http';
import getRawBody from 'raw-body';
import { InputError } from '../cluster/input.ts';
import { checkJsonShape } from '../cluster/json-limits.ts';

/** 5,000 whole nodes with their images and managed fields come to about 3 million. */
const MAX_JSON_VALUES = 8_000_000;
const MEBIBYTE = 1024 * 1024;

export class HttpError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export async function readBody(request: IncomingMessage, limitMiB: number): Promise<Buffer> {
  const encoding = request.headers['content-encoding'];
  if (encoding && encoding !== 'identity') throw new HttpError(415, 'the body must not be compressed');
  try {
    return await getRawBody(request, {
      limit: limitMiB * MEBIBYTE,
      length: request.headers['content-length'],
    });
  } catch (error) {
    const tooLarge = (error as getRawBody.RawBodyError).type === 'entity.too.large';
    throw tooLarge
      ? new HttpError(413, `the body is larger than ${limitMiB} MiB`)
      : new HttpError(400, 'the body was cut short');
  }
}

const utf8 = new TextDecoder('utf-8', { fatal: true });

export function parseJson(body: Uint8Array): unknown {
  if (body.length === 0) throw new InputError('the body is empty; send JSON');
  checkJsonShape(body, MAX_JSON_VALUES);
  try {
    return JSON.parse(utf8.decode(body));
  } catch {
    // The parser's message quotes the body, which holds a pod's environment.
    throw new InputError('the body is not valid UTF-8 JSON');
  }
}
