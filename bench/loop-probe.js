// Preloaded into the server. Between two SIGUSR2s it finds the longest turn of the event loop, and prints it.
let longestMs;

function watch(lastAt) {
  if (longestMs === undefined) return;
  const now = performance.now();
  longestMs = Math.max(longestMs, now - lastAt);
  setImmediate(watch, now);
}

process.on('SIGUSR2', () => {
  if (longestMs !== undefined) process.stdout.write(`${longestMs}\n`);
  longestMs = longestMs === undefined ? 0 : undefined;
  watch(performance.now());
});
