import type { Command } from 'commander';
import type { Finding } from './doctor/finding.js';
import { addEngineOptions, type EngineFlags, engineOptions } from './options.js';
import { addLinkOptions, configFrom, type LinkFlags } from './patrol.js';
import { endProgress, showProgress } from './progress.js';

interface Flags extends EngineFlags, LinkFlags {
  camera?: string;
  json?: boolean;
}

export function register(program: Command): void {
  const command = program
    .command('doctor')
    .description('say what was found, what is missing and what to run, and test each back end')
    .option('--json', 'print the findings as JSON')
    .option('--camera <source>', "check a patrol's video source too");
  addEngineOptions(addLinkOptions(command)).action(doctor);
}

function asText({ status, topic, detail, fix }: Finding): string {
  const head = `${status.padEnd(9)}${topic.padEnd(20)}`;
  const lines = fix ? `${detail}\nFix: ${fix}` : detail;
  return `${head}${lines.replaceAll('\n', `\n${' '.repeat(head.length)}`)}\n`;
}

async function* examineAll(flags: Flags): AsyncGenerator<Finding> {
  const { examine } = await import('./doctor/examine.js');
  const config = (flags.mavlink ?? flags.config ?? flags.camera) && (await configFrom(flags));
  yield* examine(engineOptions(flags), showProgress);
  if (config) yield* (await import('../patrol/index.js')).checkPatrol(config, flags.camera);
}

async function doctor(flags: Flags): Promise<void> {
  const findings: Finding[] = [];
  for await (const finding of examineAll(flags)) {
    endProgress();
    findings.push(finding);
    // Printed as they come, so that a crash in a driver does not take the earlier ones with it.
    if (!flags.json) process.stdout.write(asText(finding));
  }
  const ok = findings.every(({ status }) => status !== 'fault');
  if (flags.json) process.stdout.write(`${JSON.stringify({ ok, findings }, null, 2)}\n`);
  if (!ok) process.exitCode = 1;
}
