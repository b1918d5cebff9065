import type { Command } from 'commander';
import type { Config } from '../patrol/index.js';
import { untilInterrupted } from './interrupt.js';
import { addEngineOptions, type EngineFlags, integer, openEngine } from './options.js';
import { say } from './progress.js';

export interface LinkFlags {
  mavlink?: string;
  config?: string;
  keyFile?: string;
}

interface Flags extends EngineFlags, LinkFlags {
  allowMotion?: boolean;
  port?: number;
}

const EXAMPLES = `
Examples:
  kestrel patrol rtsp://camera.local/main --config yard.json
  kestrel patrol /dev/video0 --mavlink serial:///dev/ttyTHS1:921600
  kestrel patrol rtsp://camera.local/main --mavlink udpin://127.0.0.1:14540 --config patrol.json --allow-motion`;

/** How the service speaks. Anything but a terminal may be a journal that others read. */
export const voice = { say, addressFile: !process.stderr.isTTY };

export function addLinkOptions(command: Command): Command {
  return command
    .option(
      '--mavlink <url>',
      'the autopilot: udp://, udpin://, tcp:// or tcpin://HOST:PORT, or serial://DEVICE:BAUD',
    )
    .option('--config <file>', "the patrol's settings, as JSON")
    .option('--key-file <file>', 'sign MAVLink with this key, and refuse unsigned packets');
}

export function addPortOption(command: Command): Command {
  return command.option(
    '--port <number>',
    "the console's port; 0 takes any free one",
    integer(0, 65_535),
  );
}

/** The configuration file, with the flags laid over it. */
export async function configFrom(flags: LinkFlags): Promise<Config> {
  const { readConfig } = await import('../patrol/index.js');
  const config = await readConfig(flags.config);
  config.mavlink.url = flags.mavlink ?? config.mavlink.url;
  config.mavlink.keyFile = flags.keyFile ?? config.mavlink.keyFile;
  return config;
}

export function register(program: Command): void {
  const command = program
    .command('patrol')
    .description(
      "watch, alert and follow from a drone, or watch a fixed camera, and serve the operator's console",
    )
    .argument('<source>', '/dev/videoN, a stream URL, gst:PIPELINE, or a recording to play')
    .option('--allow-motion', 'let it move the drone and the gimbal; without this it only watches')
    .addHelpText('after', EXAMPLES);
  addEngineOptions(addPortOption(addLinkOptions(command))).action(patrol);
}

async function patrol(source: string, flags: Flags): Promise<void> {
  const { checkWithoutAutopilot, mavlinkUrl, runService, watchVideo } =
    await import('../patrol/index.js');
  const { checkSource } = await import('../video/index.js');
  const config = await configFrom(flags);
  config.console.port = flags.port ?? config.console.port;
  if (config.mavlink.url === undefined) checkWithoutAutopilot(config, flags.allowMotion);
  else mavlinkUrl(config);
  await checkSource(source);
  const engine = await openEngine(flags);
  const options = { engine, config, allowMotion: flags.allowMotion, ...voice };
  await untilInterrupted((signal) =>
    runService(options, (_, ended) => watchVideo(source, ended, say), signal),
  ).finally(() => engine.close());
}
