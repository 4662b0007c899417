import { setImmediate as nextTurn } from 'node:timers/promises';
import { isGuessing, Tracked } from '../cluster/tracking.ts';
import type { Collector, Emit, Family } from '../storage/series.ts';

/** A scheduling call that arrives during a scrape waits for about this long. */
const SLICE_MS = 0.25;
const CHUNK_LENGTH = 64 * 1024;

const ESCAPES: Record<string, string> = { '\\': '\\\\', '"': '\\"', '\n': '\\n' };

function line(family: Family, labels: Readonly<Record<string, string | undefined>>, value: number): string {
  const pairs = family.labels.flatMap((label) => {
    const text = labels[label];
    return text ? `${label}="${text.replace(/[\\"\n]/g, (character) => ESCAPES[character] as string)}"` : [];
  });
  return `${family.name}{${pairs.join(',')}} ${value}`;
}

/** An item's lines for each of its collector's families, in their order. */
function render(collector: Collector, item: object): string[] {
  const lines = collector.families.map((): string[] => []);
  const emit: Emit = (family, labels, value) => {
    if (value === undefined || !Number.isFinite(value) || isGuessing()) return;
    lines[collector.families.indexOf(family)]?.push(line(family, labels, value));
  };
  collector.emit(item, emit);
  // Joining also flattens the text, which would otherwise be kept as a tree of fragments.
  return lines.map((ofFamily) => [...ofFamily, ''].join('\n'));
}

function textsOf(collector: Collector, item: object, rendered: WeakMap<object, Tracked<string[]>>): string[] {
  const known = rendered.get(item);
  if (known?.isFresh()) return known.value;
  const fresh = new Tracked(() => render(collector, item));
  rendered.set(item, fresh);
  return fresh.value;
}

function append(lists: readonly string[][], texts: readonly string[]): void {
  for (let at = 0; at < texts.length; at++) {
    if (texts[at]) lists[at]?.push(texts[at] as string);
  }
}

/**
 * The series about the cluster's objects, in Prometheus's text format. prom-client would render them all
 * again for each scrape, in one pause of hundreds of milliseconds. Here an object's text is kept until it
 * changes, and the work is done in slices.
 */
export class Exposition {
  readonly #rendered: ReadonlyMap<Collector, WeakMap<object, Tracked<string[]>>>;

  constructor(collectors: readonly Collector[]) {
    this.#rendered = new Map(collectors.map((collector) => [collector, new WeakMap()]));
  }

  async *chunks(): AsyncGenerator<string> {
    for (const [family, texts] of await this.#gather()) {
      let chunk = `# HELP ${family.name} ${family.help}\n# TYPE ${family.name} ${family.type}\n`;
      for (const text of texts) {
        chunk += text;
        if (chunk.length < CHUNK_LENGTH) continue;
        yield chunk;
        chunk = '';
        await nextTurn();
      }
      yield chunk;
    }
  }

  async #gather(): Promise<Map<Family, string[]>> {
    const byFamily = new Map<Family, string[]>();
    let sliceEnd = performance.now() + SLICE_MS;
    for (const [collector, rendered] of this.#rendered) {
      const lists = collector.families.map((family) => byFamily.get(family) ?? []);
      for (const [at, family] of collector.families.entries()) byFamily.set(family, lists[at] as string[]);
      for (const item of collector.items()) {
        append(lists, textsOf(collector, item, rendered));
        if (performance.now() < sliceEnd) continue;
        await nextTurn();
        sliceEnd = performance.now() + SLICE_MS;
      }
    }
    return byFamily;
  }
}
