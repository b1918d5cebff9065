import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { FrameInput } from '../runtime/index.js';
import { messageOf } from '../support/errors.js';
import { kestrelHome } from '../support/files.js';
import { deliverAlerts } from './alerts/deliver.js';
import { type Clock, systemClock } from './clock.js';
import type { Config } from './config.js';
import { serveConsole } from './console/server.js';
import { Evidence } from './evidence/evidence.js';
import { EventLog } from './log.js';
import { SAVE_SECONDS, Signing } from './mavlink/signing.js';
import { openTransport, parseAddress } from './mavlink/transport.js';
import { Patrol, type PatrolEngine } from './patrol.js';
import { readSecret, writeSecret } from './secret.js';
import { type PatrolEvent, SELF } from './state.js';
import { troubleWith } from './trouble.js';
import { keepUnattendedSwitch } from './unattended-switch.js';

export interface ServiceOptions {
  engine: PatrolEngine;
  config: Config;
  allowMotion?: boolean;
  clock?: Clock;
  /** Writes the console's address to a file for its owner alone, and says only where that is. */
  addressFile?: boolean;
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

export async function openSigning(
  { mavlink }: Config,
  onError: (error: unknown) => void,
): Promise<Signing | undefined> {
  const timeFile = join(kestrelHome(), 'signing-time');
  return mavlink.keyFile
    ? Signing.open(mavlink.keyFile, timeFile, systemClock, onError)
    : undefined;
}

function describe({ uptime, type, by, detail }: PatrolEvent): string {
  const parts = [`${uptime.toFixed(1).padStart(7)} s  ${type}`, detail && `: ${detail}`];
  return [...parts, by !== SELF && ` (${by})`].filter(Boolean).join('');
}

/** Keeps the token out of the system's journal. Returns what removes the file. */
async function fileAddress(url: string, say: ServiceOptions['say']): Promise<() => unknown> {
  const { origin, port } = new URL(url);
  try {
    const path = await writeSecret(`kestrel-console-${port}.url`, `${url}\n`);
    say(`Console: ${origin}/, whose full address is in ${path}`);
    return () => rm(path, { force: true }).catch(() => undefined);
  } catch (error) {
    say(`Console: ${origin}/`);
    say(`warning: cannot write its address, so it needs console.tokenFile: ${messageOf(error)}`);
    return () => undefined;
  }
}

/** Runs a patrol with all that its configuration asks for: link, console, log and alerts. */
export async function runService(
  { engine, config, allowMotion, clock, addressFile, say }: ServiceOptions,
  framesFor: (patrol: Patrol, signal: AbortSignal) => AsyncIterable<FrameInput>,
  signal: AbortSignal,
): Promise<void> {
  const { host, port, tokenFile } = config.console;
  const { folder = join(kestrelHome(), 'patrol'), megabytes } = config.log;
  const token = tokenFile && (await readSecret(tokenFile, "console's token"));
  let unsaved: unknown;
  const signing = await openSigning(config, (error) => (unsaved = error));
  const transport = config.mavlink.url ? await openTransport(mavlinkUrl(config)) : undefined;
  const closers: (() => unknown)[] = [() => transport?.close()];
  try {
    const patrol = new Patrol({ engine, transport, signing, config, allowMotion, clock });
    const [timeFile, logFolder] = ['the signing time', 'the log'].map((what) =>
      troubleWith(`write ${what}`, patrol, say),
    );
    if (unsaved) timeFile.onError(unsaved);
    const evidence = new Evidence(patrol, { folder, say });
    const operatorConsole = await serveConsole(patrol, { host, port, token, evidence });
    closers.push(operatorConsole.close);
    const log = await EventLog.open({ folder, megabytes, ...logFolder });
    evidence.start(log);
    closers.push(() => evidence.close());
    const video = new AbortController();
    const stopSaving = systemClock.every(
      SAVE_SECONDS,
      () => void signing?.save().then(timeFile.onRecovered, timeFile.onError),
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
    if (patrol.state.unattended) {
      const trouble = troubleWith("write unattended following's switch", patrol, say);
      closers.push(keepUnattendedSwitch(patrol, folder, trouble));
    }
    closers.push((await deliverAlerts(patrol, { folder: join(folder, 'alerts'), say })).close);
    const { url } = operatorConsole;
    if (addressFile) closers.push(await fileAddress(url, say));
    // A lasting token stays off the screen too.
    else say(`Console: ${tokenFile ? url.replace(/=.*/, '=TOKEN') : url}`);
    say(`Log: ${folder}`);
    if (!transport)
      say('No autopilot is named, so this is taken for a fixed camera or a recording.');
    await patrol.run(framesFor(patrol, video.signal), { signal });
  } finally {
    for (const close of closers.reverse()) await close();
  }
}
