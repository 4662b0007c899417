/**
 * Remembers what a computation read from the stores, so that its result is reused until one of those very
 * records changes. Records are immutable, so "unchanged" is an identity check, and nothing has to be
 * unsubscribed when a result is dropped.
 */

interface Reads {
  readonly checks: (() => boolean)[];
  readonly unreadable: string[];
}

let current: Reads | undefined;
let clock = 0;

export function noteChange(): void {
  clock++;
}

export function noteRead(isUnchanged: () => boolean): void {
  current?.checks.push(isUnchanged);
}

/** Marks the running computation as having consulted a resource that we could not load. */
export function noteUnreadable(resource: string): void {
  if (current && !current.unreadable.includes(resource)) current.unreadable.push(resource);
}

export class Tracked<T> {
  readonly value: T;
  /** Resources that the value depends on, but that we could not load. */
  readonly unreadable: readonly string[];
  readonly #checks: (() => boolean)[];
  #checkedAt = clock;

  constructor(compute: () => T) {
    const outer = current;
    const reads: Reads = { checks: [], unreadable: [] };
    current = reads;
    try {
      this.value = compute();
    } finally {
      current = outer;
    }
    this.#checks = reads.checks;
    this.unreadable = reads.unreadable;
  }

  isFresh(): boolean {
    if (this.#checkedAt !== clock && !this.#checks.every((isUnchanged) => isUnchanged())) return false;
    this.#checkedAt = clock;
    return true;
  }

  /** The value, with its reads passed on to the computation that is running. */
  use(): T {
    noteRead(() => this.isFresh());
    for (const resource of this.unreadable) noteUnreadable(resource);
    return this.value;
  }
}

/** A value that is computed when it is first needed, and again only after what it read has changed. */
export function derived<T>(compute: () => T): () => T {
  let tracked: Tracked<T> | undefined;
  return () => {
    if (!tracked?.isFresh()) tracked = new Tracked(compute);
    return tracked.use();
  };
}

/** Whether the running computation has consulted a resource that we could not load. */
export function isGuessing(): boolean {
  return current !== undefined && current.unreadable.length > 0;
}
