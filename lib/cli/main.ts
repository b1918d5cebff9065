#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command, CommanderError } from 'commander';
import { messageOf } from '../support/errors.js';
import { packageRoot } from '../support/files.js';
import { redact } from '../video/redact.js';
import * as build from './build.js';
import * as demo from './demo.js';
import * as doctor from './doctor.js';
import * as evaluate from './eval.js';
import * as model from './model.js';
import * as patrol from './patrol.js';
import { endProgress, say } from './progress.js';
import * as score from './score.js';
import * as track from './track.js';
import * as watch from './watch.js';

const FAILURE = 1;
const WRONG_CALL = 2;

const { description, version } = JSON.parse(
  readFileSync(join(packageRoot, 'package.json'), 'utf8'),
) as { description: string; version: string };

const program = new Command('kestrel')
  .description(description)
  .version(version)
  .exitOverride()
  // A wrong call's message repeats the argument, which may be a stream's URL.
  .configureOutput({ outputError: (text, write) => write(redact(text)) });

// Commands import the library inside their actions, so that help and wrong calls answer at once.
for (const command of [track, watch, evaluate, score, model, build, doctor, patrol, demo]) {
  command.register(program);
}

// A reader that leaves early, such as `head`, is no failure.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code === 'EPIPE' || process.exitCode === FAILURE) return;
    process.exitCode = FAILURE;
    if (stream === process.stdout) say(`error: cannot write the output: ${error.message}`);
  });
}

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : WRONG_CALL;
  } else {
    say(`error: ${messageOf(error)}`);
    const misuse = error instanceof TypeError || error instanceof RangeError;
    process.exitCode = misuse ? WRONG_CALL : FAILURE;
  }
} finally {
  endProgress();
}
