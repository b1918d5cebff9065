import type { Command } from 'commander';
import type { Finding } from './doctor/finding.js';
import { addEngineOptions, type EngineFlags, engineOptions } from './options.js';
import { endProgress, showProgress } from './progress.js';

interface Flags extends EngineFlags {
  json?: boolean;
}

export function register(program: Command): void {
  const command = program
    .command('doctor')
    .description('say what was found, what is missing and what to run, and test each back end')
    .option('--json', 'print the findings as JSON');
  addEngineOptions(command).action(doctor);
}

function asText({ status, topic, detail, fix }: Finding): string {
  const head = `${status.padEnd(9)}${topic.padEnd(20)}`;
  const lines = fix ? `${detail}\nFix: ${fix}` : detail;
  return `${head}${lines.replaceAll('\n', `\n${' '.repeat(head.length)}`)}\n`;
}

async function doctor(flags: Flags): Promise<void> {
  const { examine } = await import('./doctor/examine.js');
  const findings: Finding[] = [];
  for await (const finding of examine(engineOptions(flags), showProgress)) {
    endProgress();
    findings.push(finding);
    // Printed as they come, so that a crash in a driver does not take the earlier ones with it.
    if (!flags.json) process.stdout.write(asText(finding));
  }
  const ok = findings.every(({ status }) => status !== 'fault');
  if (flags.json) process.stdout.write(`${JSON.stringify({ ok, findings }, null, 2)}\n`);
  if (!ok) process.exitCode = 1;
}
