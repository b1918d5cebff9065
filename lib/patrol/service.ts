import { join } from 'node:path';
import type { FrameInput } from '../runtime/index.js';
import { messageOf } from '../support/errors.js';
import { kestrelHome } from '../support/files.js';
import { type Clock, systemClock } from './clock.js';
import type { Config } from './config.js';
import { serveConsole } from './console/server.js';
import { EventLog } from './log.js';
import type { TrackerMaker } from './lookout.js';
import { SAVE_SECONDS, Signing } from './mavlink/signing.js';
import { openTransport, parseAddress } from './mavlink/transport.js';
import { Patrol } from './patrol.js';
import { readSecret } from './secret.js';
import { type PatrolEvent, SELF } from './state.js';

export interface ServiceOptions {
  engine: TrackerMaker;
  config: Config;
  allowMotion?: boolean;
  clock?: Clock;
  /** Told, in words for a person, the console's address, each event and what goes wrong. */
  say(line: string): void;
}

export function mavlinkUrl({ mavlink }: Config): string {
  if (!mavlink.url)
    throw new RangeError(
      'name the autopilot with --mavlink URL, or mavlink.url in the configuration',
    );
  parseAddress(mavlink.url);
  return mavlink.url;
}

export async function openSigning({ mavlink }: Config): Promise<Signing | undefined> {
  const timeFile = join(kestrelHome(), 'signing-time');
  return mavlink.keyFile ? Signing.open(mavlink.keyFile, timeFile, systemClock) : undefined;
}

function describe({ uptime, type, by, detail }: PatrolEvent): string {
  const parts = [`${uptime.toFixed(1).padStart(7)} s  ${type}`, detail && `: ${detail}`];
  return [...parts, by !== SELF && ` (${by})`].filter(Boolean).join('');
}

/** Runs a patrol with all that its configuration asks for: link, signing, console and log. */
export async function runService(
  { engine, config, allowMotion, clock, say }: ServiceOptions,
  framesFor: (patrol: Patrol, signal: AbortSignal) => AsyncIterable<FrameInput>,
  signal: AbortSignal,
): Promise<void> {
  const { host, port, tokenFile } = config.console;
  const { folder = join(kestrelHome(), 'patrol'), megabytes } = config.log;
  const warn = (what: string) => (error: unknown) =>
    say(`warning: cannot write ${what}: ${messageOf(error)}`);
  const token = tokenFile && (await readSecret(tokenFile, "console's token"));
  const signing = await openSigning(config);
  const transport = await openTransport(mavlinkUrl(config));
  const closers: (() => unknown)[] = [() => transport.close()];
  try {
    const patrol = new Patrol({ engine, transport, signing, config, allowMotion, clock });
    const operatorConsole = await serveConsole(patrol, { host, port, token });
    closers.push(operatorConsole.close);
    const log = await EventLog.open({ folder, megabytes, onError: warn('the log') });
    const video = new AbortController();
    const stopSaving = systemClock.every(
      SAVE_SECONDS,
      () => void signing?.save().catch(warn('the signing time')),
    );
    closers.push(
      () => log.flush(),
      () => video.abort(),
      stopSaving,
    );
    patrol.on('event', (event, view) => {
      log.write(event, view?.shot.frame);
      say(describe(event));
    });
    // A lasting token stays out of the system's journal.
    say(
      `Console: ${tokenFile ? operatorConsole.url.replace(/=.*/, '=TOKEN') : operatorConsole.url}`,
    );
    say(`Log: ${folder}`);
    await patrol.run(framesFor(patrol, video.signal), { signal });
  } finally {
    for (const close of closers.reverse()) await close();
  }
}
