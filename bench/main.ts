import { cpus } from 'node:os';
import { cleanUp } from '../test/support/processes.ts';
import { commands } from './suites/commands.ts';
import { http } from './suites/http.ts';
import { kinds } from './suites/kinds.ts';
import { large } from './suites/large.ts';
import { scale } from './suites/scale.ts';
import { scheduler } from './suites/scheduler.ts';
import { soak } from './suites/soak.ts';

const USUAL = { scheduler, http, large, scale, kinds, commands };
const SUITES = { ...USUAL, soak };

const asked = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(USUAL);
if (!asked.every((name) => Object.hasOwn(SUITES, name))) {
  process.stderr.write(`The suites are ${Object.keys(SUITES).join(', ')}.\n`);
  process.exit(1);
}

process.stdout.write(`${cpus().length} cores of ${cpus()[0].model}, Node ${process.version}\n`);
for (const name of asked) await SUITES[name]().finally(cleanUp);
