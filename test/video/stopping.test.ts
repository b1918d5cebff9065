import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test, vi } from 'vitest';
import { plainFrames, readVideo } from '../../lib/video/index.js';
import { scratch } from '../support/files.js';
import { need } from '../support/shared.js';
import { httpCamera } from './servers.js';

const at = scratch();

/** Starts a reader in a process group of its own, as a shell would, and waits for a frame. */
async function startReader(source, env = {}) {
  const args = ['--import', 'tsx', fileURLToPath(new URL('reader.ts', import.meta.url)), source];
  const child = spawn(process.execPath, args, { detached: true, env: { ...process.env, ...env } });
  await once(child.stdout, 'data');
  return child;
}

function descendants(id) {
  const children = readFileSync(`/proc/${id}/task/${id}/children`, 'utf8').match(/\d+/g) ?? [];
  return children.flatMap((child) => [child, ...descendants(child)]);
}

/** A zombie has no command line. */
function isRunning(id) {
  try {
    return readFileSync(`/proc/${id}/cmdline`).length > 0;
  } catch {
    return false;
  }
}

test.for(['SIGINT', 'SIGKILL'])(
  '%s lets a pipeline shut its source down',
  async (signal, context) => {
    need(context, spawnSync('gst-inspect-1.0', ['videotestsrc']).status === 0, 'GStreamer');
    const log = at(`${signal}.log`);
    const debug = { GST_DEBUG: 'GST_STATES:4', GST_DEBUG_FILE: log, GST_DEBUG_NO_COLOR: '1' };
    const source = 'gst:videotestsrc name=camera is-live=true ! video/x-raw,width=1280,height=720';
    const child = await startReader(source, debug);
    const programs = descendants(child.pid);
    process.kill(-child.pid, signal);
    await vi.waitUntil(() => !programs.some(isRunning), 30_000);
    expect(readFileSync(log, 'utf8')).toContain('<camera> completed state change to NULL');
  },
);

test('a stalled decoder does not outlive a killed reader', async () => {
  const camera = await httpCamera();
  const child = await startReader(`http://${camera.address}`);
  camera.paused = true;
  await new Promise((resolve) => setTimeout(resolve, 300));
  const programs = descendants(child.pid);
  expect(programs.some((id) => readFileSync(`/proc/${id}/comm`, 'utf8') === 'ffmpeg\n')).toBe(true);
  child.kill('SIGKILL');
  await vi.waitUntil(() => !programs.some(isRunning), 30_000);
});

test('a pipeline is interrupted once, when it is ready for that, and killed if it goes on', async () => {
  const log = at('signals.log');
  const script = `#!/bin/sh
echo started > '${log}'
sleep 0.5
trap "echo interrupted >> '${log}'" INT
echo 'Setting pipeline to PLAYING ...'
while :; do sleep 0.1; done`;
  writeFileSync(at('gst-launch-1.0'), script, { mode: 0o755 });
  vi.stubEnv('PATH', `${at()}:${process.env.PATH}`);
  onTestFinished(() => void vi.unstubAllEnvs());
  const stop = new AbortController();
  const reading = readVideo('gst:camera', { engine: plainFrames, signal: stop.signal }).next();
  await vi.waitFor(() => readFileSync(log), 30_000);
  stop.abort(new Error('enough'));
  await expect(reading).rejects.toThrow('enough');
  expect(readFileSync(log, 'utf8')).toBe('started\ninterrupted\n');
});
