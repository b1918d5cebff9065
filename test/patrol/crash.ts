// Follows a fixed box on the link that is named, and throws from outside the service on SIGUSR2.
import { setTimeout as sleep } from 'node:timers/promises';
import { untilInterrupted } from '../../lib/cli/interrupt.js';
import { parseConfig, runService } from '../../lib/patrol/index.js';

const result = { box: { x: 50, y: 5, width: 4, height: 4 }, status: 'tracking', confidence: 1 };
const engine = {
  track: async () => ({ result, update: async () => result, close: async () => {} }),
};
const config = parseConfig({
  mavlink: { url: process.argv[2] },
  console: { port: 0 },
  limits: { commandSeconds: 1 },
});

async function* frames(patrol) {
  for (let number = 0; ; number++) {
    yield { data: new Uint8Array(64 * 36).fill(number), width: 64, height: 36, format: 'gray' };
    if (number === 0) patrol.pick(result.box);
    if (!patrol.state.refusal && !patrol.state.consent) patrol.follow();
    await sleep(50);
  }
}

process.on('SIGUSR2', () => {
  throw new Error('a bug in the application');
});
await untilInterrupted((signal) =>
  runService({ engine, config, allowMotion: true, say() {} }, frames, signal),
);
