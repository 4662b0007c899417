import { intern } from '../cluster/intern.ts';

const QUOTE = 0x22;
const FOUR_QUOTES = 0x22222222;
const PLAIN_NAME = /^[-.\w]{1,253}$/;
const FIRST_BUCKETS = 1 << 12;
/** Past this many names, most belong to nodes that are gone, and the pool starts again. */
const MAX_NAMES = 1 << 17;
/** A longer run of full buckets means that names were chosen to collide. */
const MAX_PROBES = 64;

/**
 * Turns the bytes of node names into strings, and remembers them. The scheduler sends the same few thousand
 * names in every call, and making and hashing a string for each would be most of a call's time. Bytes are
 * read four at a time.
 */
export class NamePool {
  /** Where the last name that was read ends, at its closing quote. */
  end = 0;
  #names: string[] = [];
  /** Each holds the place of a name's record in `#records`, or 0. */
  #buckets = new Int32Array(FIRST_BUCKETS);
  /** For each name: its number in `#names`, then its words up to and including the closing quote. */
  #records = new Int32Array(FIRST_BUCKETS * 16);
  #used = 1;
  readonly #words = new Int32Array(64);

  /** The name that starts at `start`, or nothing if it is not a plain one. */
  read(bytes: Buffer, view: DataView, start: number): string | undefined {
    const words = this.#words;
    const last = Math.min(bytes.length - 4, start + 4 * (words.length - 1));
    let hash = 0;
    for (let at = start, count = 0; at <= last; at += 4) {
      const word = view.getInt32(at, true);
      // Sets the top bit of the first byte that is a quote.
      const differences = word ^ FOUR_QUOTES;
      const quotes = (differences - 0x01010101) & ~differences & 0x80808080;
      const kept = quotes === 0 ? word : word & (quotes ^ (quotes - 1));
      words[count++] = kept;
      hash = Math.imul(hash ^ kept, 0x9e3779b1);
      hash ^= hash >>> 15;
      if (quotes === 0) continue;
      this.end = at + ((31 - Math.clz32(quotes & -quotes)) >> 3);
      return this.#find(hash, count) ?? this.#add(hash, count, bytes.toString('latin1', start, this.end));
    }
    // Too near the end for a whole word.
    this.end = bytes.indexOf(QUOTE, start);
    const name = bytes.toString('latin1', start, Math.min(this.end, start + 254));
    return PLAIN_NAME.test(name) ? name : undefined;
  }

  #find(hash: number, count: number): string | undefined {
    const buckets = this.#buckets;
    const records = this.#records;
    const words = this.#words;
    for (let probe = 0; probe < MAX_PROBES; probe++) {
      const record = buckets[(hash + probe) & (buckets.length - 1)] as number;
      if (record === 0) return undefined;
      let same = 0;
      while (same < count && records[record + 1 + same] === words[same]) same++;
      if (same === count) return this.#names[records[record] as number];
    }
    return undefined;
  }

  #add(hash: number, count: number, name: string): string | undefined {
    if (!PLAIN_NAME.test(name)) return undefined;
    if (this.#names.length * 2 >= this.#buckets.length || this.#used + count >= this.#records.length)
      this.#restart();
    for (let probe = 0; probe < MAX_PROBES; probe++) {
      const bucket = (hash + probe) & (this.#buckets.length - 1);
      if (this.#buckets[bucket] !== 0) continue;
      this.#buckets[bucket] = this.#used;
      this.#records[this.#used] = this.#names.push(intern(name)) - 1;
      this.#records.set(this.#words.subarray(0, count), this.#used + 1);
      this.#used += count + 1;
      break;
    }
    return name;
  }

  /** Empties the pool, with twice the room if it may still grow. The next call fills it again. */
  #restart(): void {
    const buckets = Math.min(this.#buckets.length * 2, MAX_NAMES * 2);
    this.#buckets = new Int32Array(buckets);
    this.#records = new Int32Array(buckets * 16);
    this.#names = [];
    this.#used = 1;
  }
}
