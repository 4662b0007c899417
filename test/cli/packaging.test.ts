import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { afterAll, expect, it } from 'vitest';
import { ANY_PORTS } from '../support/cacheward.ts';
import { cleanUp, output, scratchFolder, start, until } from '../support/processes.ts';

afterAll(cleanUp);

/** The working tree as a repository of its own, with nothing built or installed. */
async function freshClone() {
  const cwd = scratchFolder();
  const files = (await output('git', ['ls-files', '--cached', '--others', '--exclude-standard']))
    .trim()
    .split('\n');
  for (const file of files.filter(existsSync)) cpSync(file, join(cwd, file));
  await output(
    'sh',
    [
      '-c',
      'git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm test',
    ],
    { cwd },
  );
  return cwd;
}

async function expectDemo([program, ...args]) {
  const demo = start(program, [...args, 'demo', ...ANY_PORTS], { cwd: scratchFolder() });
  await until(() => demo.stdout.includes('Ctrl-C'), { child: demo });
  expect(demo.stdout).toMatch(/^gpu-a1 +10 +ml\/photos: has a ready worker$/m);
  const [scores, metrics] = demo.stdout.match(/curl .*/g);
  expect(JSON.parse(await output('sh', ['-c', scores]))[0]).toEqual({ Host: 'gpu-a1', Score: 10 });
  expect(await output('sh', ['-c', metrics])).toContain('runtime="photos"');
  expect(await demo.stop('SIGINT')).toBe(0);
}

async function installed(source) {
  const cwd = scratchFolder();
  await output('npm', ['install', '--prefer-offline', `--prefix=${cwd}`, source], { cwd });
  return [join(cwd, 'node_modules/.bin/cacheward')];
}

it('runs the demo when installed from npm pack', async () => {
  const folder = scratchFolder();
  await output('npm', ['pack', `--pack-destination=${folder}`]);
  await expectDemo(await installed(join(folder, readdirSync(folder)[0])));
});

it('runs the demo when installed from a git URL', async () =>
  expectDemo(await installed(`git+file://${await freshClone()}`)));

it("runs the demo from the Dockerfile's steps, with no development dependency", async () => {
  const [context, root] = [await freshClone(), scratchFolder()];
  const image = {};
  const steps = {
    FROM: () => undefined,
    WORKDIR(path) {
      image.cwd = join(root, path);
      mkdirSync(image.cwd);
    },
    RUN: (command) => output('sh', ['-c', command], { cwd: image.cwd }),
    COPY(line) {
      const paths = line.replace('--from=build ', '').split(' ');
      const target = paths.pop();
      for (const path of paths) {
        const to = resolve(image.cwd, target, target.endsWith('/') ? basename(path) : '');
        mkdirSync(dirname(to), { recursive: true });
        cpSync(join(line.includes('--from') ? root : context, path), to, {
          recursive: true,
          verbatimSymlinks: true,
        });
      }
    },
  };
  for (const [, step, rest] of readFileSync('Dockerfile', 'utf8').matchAll(/^([A-Z]+) (.*)$/gm)) {
    if (steps[step]) await steps[step](rest);
    else image[step] = rest;
  }
  expect(image.USER).toBe('1000:1000');
  expect(
    ['express', 'typescript', 'vitest'].map((name) => existsSync(join(image.cwd, 'node_modules', name))),
  ).toEqual([true, false, false]);
  await expectDemo(JSON.parse(image.ENTRYPOINT).map((arg) => (arg.startsWith('/') ? join(root, arg) : arg)));
});
