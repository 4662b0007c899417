/** A metric, named once so that the exporter, its docs and its dashboards can be held against each other. */
export interface Family<Label extends string = string> {
  readonly name: string;
  readonly help: string;
  readonly labels: readonly Label[];
  readonly type: 'gauge' | 'counter';
}

/** Adds one series. An unknown value adds none. */
export type Emit = <Label extends string>(
  family: Family<Label>,
  labels: Readonly<Record<NoInfer<Label>, string | undefined>>,
  value: number | undefined,
) => void;

/**
 * Turns records into series. An item's series are kept until something that `emit` read has changed. Once it
 * has read a resource that could not be loaded, its further series are left out rather than guessed.
 */
export interface Collector<Item extends object = object> {
  readonly families: readonly Family[];
  items(): readonly Item[];
  emit(item: Item, emit: Emit): void;
}

export function gauge<const Label extends string>(
  name: string,
  help: string,
  labels: readonly Label[],
): Family<Label> {
  return { name: `cacheward_${name}`, help, labels, type: 'gauge' };
}

export function collector<Item extends object>(definition: Collector<Item>): Collector {
  return definition;
}
