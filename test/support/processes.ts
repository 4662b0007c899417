import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const MAX_OUTPUT = 20_000_000;
const running = new Set();
const folders = [];

export async function cleanUp() {
  await Promise.all([...running].map((child) => child.stop('SIGKILL')));
  for (const folder of folders.splice(0)) rmSync(folder, { recursive: true, force: true });
}

process.on('exit', () => {
  for (const child of running) child.stop('SIGKILL');
});

export function scratchFolder() {
  folders.push(mkdtempSync(join(tmpdir(), 'cacheward-')));
  return folders.at(-1);
}

/** Anything but text or bytes is written as JSON. */
export function scratchFile(name, content) {
  const path = join(scratchFolder(), name);
  writeFileSync(
    path,
    typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content),
  );
  return path;
}

export function start(program, args, { env, cwd, input = '' } = {}) {
  const spawned = spawn(program, args, { env: { ...process.env, ...env }, cwd });
  const child = {
    pid: spawned.pid,
    stdout: '',
    stderr: '',
    exited: once(spawned, 'close').then(([code, signal]) => {
      running.delete(child);
      return code ?? signal;
    }),
    isRunning: () => running.has(child),
    stop(signal = 'SIGTERM') {
      spawned.kill(signal);
      return child.exited;
    },
  };
  for (const stream of ['stdout', 'stderr']) {
    spawned[stream].setEncoding('utf8').on('data', (text) => {
      child[stream] = (child[stream].length > MAX_OUTPUT ? '' : child[stream]) + text;
    });
  }
  spawned.stdin.on('error', () => undefined).end(input);
  running.add(child);
  return child;
}

export async function run(program, args, options) {
  const child = start(program, args, options);
  const code = await child.exited;
  return { code, stdout: child.stdout, stderr: child.stderr };
}

/** The output of a command that has to succeed. */
export async function output(program, args, options) {
  const { code, stdout, stderr } = await run(program, args, options);
  if (code !== 0) throw new Error(`${program} ${args.join(' ')} ended with ${code}:\n${stdout}${stderr}`);
  return stdout;
}

/** Waits for a truthy result. It gives up at once if `child`, which has to bring it about, exits. */
export async function until(check, { child, timeoutMs = 90_000, everyMs = 50 } = {}) {
  const deadline = Date.now() + timeoutMs;
  let failure;
  while (Date.now() < deadline && child?.isRunning() !== false) {
    try {
      const result = await check();
      if (result) return result;
    } catch (error) {
      failure = error;
    }
    await sleep(everyMs);
  }
  throw new Error(`gave up waiting for ${check}\n${child?.stderr.slice(-3000) ?? ''}`, { cause: failure });
}

// Below the range that the kernel hands to outgoing connections, which could take a port before its server does.
let nextPort = 20_000 + (process.pid % 100) * 100;

export async function freePort() {
  for (;;) {
    const port = nextPort++;
    const server = createServer().listen(port, '127.0.0.1');
    if (await once(server, 'listening').catch(() => false)) {
      await once(server.close(), 'close');
      return port;
    }
  }
}
