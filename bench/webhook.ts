import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Patrol } from '../lib/patrol/index.js';
import { quantile } from '../lib/support/numbers.js';

/** A webhook on loopback, which times each alert from the opening of its incident. */
export async function timingWebhook() {
  const opened = new Map<unknown, number>();
  const delays: number[] = [];
  const server = createServer((request, response) => {
    const id = request.headers['idempotency-key'];
    const time = opened.get(id);
    if (time !== undefined) delays.push(performance.now() - time);
    opened.delete(id);
    request.resume().on('end', () => response.end());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    listenTo(patrol: Patrol): void {
      patrol.on('incident', (change, { id }) => {
        if (change === 'opened') opened.set(id, performance.now());
      });
    },
    /** Prints the delays, and fails the process if there was no alert or one did not arrive. */
    finish(): void {
      server.close();
      console.log(`Alerts: ${delays.length} for ${delays.length + opened.size} incidents`);
      if (delays.length === 0 || opened.size > 0) process.exitCode = 1;
      if (delays.length === 0) return;
      const [median, longest] = [0.5, 1].map((share) => quantile(delays, share).toFixed());
      console.log(`From an incident to its alert: median ${median} ms, longest ${longest} ms`);
    },
  };
}
