import { isDeepStrictEqual } from 'node:util';
import { noteChange, noteRead } from './tracking.ts';

export type Listener<T> = (before: T | undefined, after: T | undefined, key: string) => void;

const NONE: readonly never[] = Object.freeze([]);

function inKeyOrder<T>(records: ReadonlyMap<string, T>): readonly T[] {
  return [...records.keys()].sort().map((key) => records.get(key) as T);
}

/** Immutable records by key. Reads are tracked, and lists come in key order whatever the order of events. */
export class Store<T> {
  protected readonly records = new Map<string, T>();
  readonly #listeners: Listener<T>[] = [];
  #all: readonly T[] | undefined;

  get size(): number {
    return this.records.size;
  }

  get(key: string): T | undefined {
    const record = this.records.get(key);
    this.noteRead(() => this.records.get(key) === record);
    return record;
  }

  all(): readonly T[] {
    this.#all ??= inKeyOrder(this.records);
    const all = this.#all;
    this.noteRead(() => this.#all === all);
    return all;
  }

  /** Every record, unsorted and untracked, for callers that keep nothing derived from the list. */
  unordered(): T[] {
    return [...this.records.values()];
  }

  /** Sets or removes a record. An equal record, such as a node's heartbeat gives, changes nothing. */
  set(key: string, record: T | undefined): void {
    const before = this.records.get(key);
    if (isDeepStrictEqual(before, record)) return;
    if (record === undefined) this.records.delete(key);
    else this.records.set(key, record);
    this.#all = undefined;
    noteChange();
    for (const listener of this.#listeners) listener(before, record, key);
  }

  onChange(listener: Listener<T>): void {
    this.#listeners.push(listener);
  }

  /** A secondary index. Create it before the first record arrives. */
  groupBy(groupsOf: (record: T) => readonly (string | undefined)[]): Grouping<T> {
    const grouping = new Grouping<T>((isUnchanged) => this.noteRead(isUnchanged));
    this.onChange((before, after, key) => {
      for (const group of before ? groupsOf(before) : NONE) grouping.place(group, key, undefined);
      for (const group of after ? groupsOf(after) : NONE) grouping.place(group, key, after);
    });
    return grouping;
  }

  protected noteRead(isUnchanged: () => boolean): void {
    noteRead(isUnchanged);
  }
}

export class Grouping<T> {
  readonly #groups = new Map<string, { members: Map<string, T>; list: readonly T[] | undefined }>();
  readonly #noteRead: (isUnchanged: () => boolean) => void;

  constructor(onRead: (isUnchanged: () => boolean) => void) {
    this.#noteRead = onRead;
  }

  get(group: string | undefined): readonly T[] {
    if (group === undefined) return NONE;
    const list = this.#list(group);
    this.#noteRead(() => this.#list(group) === list);
    return list;
  }

  /** Every group's members. A group keeps its array until one of them changes. */
  lists(): (readonly T[])[] {
    return Array.from(this.#groups.keys(), (group) => this.#list(group));
  }

  place(name: string | undefined, key: string, record: T | undefined): void {
    if (name === undefined) return;
    const members = this.#groups.get(name)?.members ?? new Map<string, T>();
    if (record === undefined) members.delete(key);
    else members.set(key, record);
    if (members.size === 0) this.#groups.delete(name);
    else this.#groups.set(name, { members, list: undefined });
  }

  #list(name: string): readonly T[] {
    const group = this.#groups.get(name);
    if (!group) return NONE;
    group.list ??= inKeyOrder(group.members);
    return group.list;
  }
}
