import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Simulation } from '../../lib/patrol/sim/simulation.js';
import { wire } from '../../lib/patrol/sim/wire.js';
import { centreOf } from '../../lib/support/box.js';
import { Rendering } from '../../lib/video/index.js';
import { COLOURS } from '../../lib/video/overlay.js';
import { ffmpeg, scratch } from '../support/files.js';
import { need } from '../support/shared.js';
import { colourError, readAll, rgbAt } from './support.js';

const at = scratch();
const [width, height] = [65, 48];
const counts = Uint16Array.from({ length: width * height }, (_, i) => 7000 + 4 * (i % width));
const raw = Buffer.from(counts.buffer);
writeFileSync(at('raw'), raw);
const input = [...`-f rawvideo -pix_fmt gray16le -s ${width}x${height} -i`.split(' '), at('raw')];

test.each([
  ['png', '-c:v png'],
  ['tiff', '-c:v tiff'],
  ['pgm', '-c:v pgm'],
  ['mkv', '-c:v ffv1'],
])('16-bit grey in %s keeps every count', async (type, codec) => {
  ffmpeg(input, codec, [at(`thermal.${type}`)]);
  const [frame] = (await readAll(at(`thermal.${type}`))).frames;
  expect(frame).toMatchObject({ width, height, format: 'gray16' });
  expect(raw.equals(frame.data)).toBe(true);
});

test('8-bit grey stays as it is, also between images of other depths', async () => {
  ffmpeg(input, [at('deep.png')]);
  ffmpeg(input, '-vf format=gray,geq=3*X', [at('grey.png')]);
  const { frames } = await readAll(['deep', 'grey', 'deep'].map((name) => at(`${name}.png`)));
  expect(frames.map(({ format }) => format)).toEqual(['gray16', 'i420', 'gray16']);
  expect(colourError(frames[1], 64, 47, [192, 192, 192])).toBeLessThan(0.01);
});

test('a pipeline gives both depths, without the padding of its rows', async (context) => {
  need(context, spawnSync('gst-inspect-1.0', ['videotestsrc']).status === 0, 'GStreamer');
  const read = async (format, width) => {
    const caps = `video/x-raw,format=${format},width=${width},height=48`;
    const source = `gst:videotestsrc pattern=checkers-8 num-buffers=2 ! ${caps}`;
    return (await readAll(source)).frames[1];
  };
  for (const [format, given, bytes] of [
    ['GRAY16_BE', 'gray16', 2],
    ['GRAY8', 'i420', 1],
  ]) {
    const [even, odd] = [await read(format, 64), await read(format, 65)];
    const lastRow = ({ data, width }) => data.subarray(47 * width * bytes).subarray(0, 64 * bytes);
    expect([even.format, odd.format]).toEqual([given, given]);
    expect(new Set(lastRow(even)).size).toBeGreaterThan(1);
    expect(lastRow(odd)).toEqual(lastRow(even));
  }
});

test('a rendering shows a few hundred counts from dark to bright, with a coloured box', async () => {
  const rendering = await Rendering.open(at('shown.mp4'), at('raw'));
  const box = { x: 26, y: 30, width: 10, height: 10 };
  const mark = { box, status: 'tracking', confidence: 1 };
  await rendering.add({ data: raw, width, height, format: 'gray16' }, mark);
  await rendering.close();
  const [frame] = (await readAll(rendering.path)).frames;
  expect(rgbAt(frame, 2, 4)[1]).toBeLessThan(50);
  expect(rgbAt(frame, 61, 4)[1]).toBeGreaterThan(200);
  expect(colourError(frame, 25, 35, COLOURS.tracking)).toBeLessThan(90);
});

test("the simulator's thermal view is raw counts, in which the walker is warmer than the ground", async () => {
  const moment = await new Simulation(wire()[0], { thermal: true }).next();
  const frame = moment.render();
  const counts = new Uint16Array(frame.data.buffer);
  const sorted = counts.toSorted();
  const [low, high] = [0.01, 0.99].map((share) => sorted[Math.floor(share * sorted.length)]);
  const { x, y } = centreOf(moment.box);
  expect([frame.format, sorted[0], sorted.at(-1)]).toEqual(['gray16', 0, 65_535]);
  expect(high - low).toBeLessThan(500);
  expect(counts[Math.floor(y) * frame.width + Math.floor(x)]).toBeGreaterThan(high + 100);
});
