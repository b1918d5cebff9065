import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { kestrelHome } from '../../support/files.js';
import { systemClock } from '../clock.js';
import { openUdp } from '../mavlink/transport.js';
import type { Patrol, PatrolEngine } from '../patrol.js';
import { runService, type ServiceOptions } from '../service.js';
import { YARD_CONFIG } from './patrol-trial.js';
import { FRAME_RATE, Simulation, type SimulationOptions } from './simulation.js';

export interface DemoOptions
  extends
    Pick<SimulationOptions, 'seed' | 'autopilot' | 'night' | 'thermal'>,
    Pick<ServiceOptions, 'addressFile' | 'say'> {
  engine: PatrolEngine;
  mount?: 'gimbal' | 'fixed';
  /** The console's. */
  port?: number;
  /** Has no rules, and leaves the pick and the consent to the person at the console. */
  manual?: boolean;
  /** Simulated seconds after which it ends. */
  seconds?: number;
}

/** The service against a simulated drone on loopback. A slow tracker slows the world down. */
export async function runDemo(options: DemoOptions, signal: AbortSignal): Promise<void> {
  const { engine, mount, port, manual, seconds = Infinity, addressFile, say } = options;
  const radio = await openUdp('127.0.0.1', 0, true);
  try {
    const simulation = new Simulation(radio, {
      ...options,
      strollers: manual,
      intruders: manual ? undefined : 1,
      config: {
        ...(!manual && YARD_CONFIG),
        mavlink: { url: `udp://127.0.0.1:${radio.port}` },
        camera: { mount },
        console: { port },
        log: { folder: join(kestrelHome(), 'demo'), megabytes: 20 },
        evidence: { megabytes: 200 },
      },
    });
    const { clock, config } = simulation;

    async function* frames(patrol: Patrol, ended: AbortSignal) {
      // Each demonstration begins afresh, whatever was pressed in the last.
      if (!manual) patrol.setUnattended(true, { by: 'demo' });
      while (clock.now() < seconds) {
        const due = systemClock.now() + 1 / FRAME_RATE;
        const moment = await simulation.next();
        yield moment.render();
        await patrol.idle();
        await sleep(Math.max(due - systemClock.now(), 0) * 1000, undefined, { signal: ended });
      }
    }
    await runService(
      { engine, config, clock, allowMotion: true, addressFile, say },
      frames,
      signal,
    );
  } finally {
    await radio.close();
  }
}
