// Text parsers under random input. The binary ones are fuzzed beside their other tests.
import { writeFile } from 'node:fs/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readRegions } from '../lib/eval/region.js';
import { parseConfig } from '../lib/patrol/index.js';
import { FfmpegLog } from '../lib/video/ffmpeg-log.js';
import { Gstreamer, wordsOf } from '../lib/video/gstreamer.js';
import { scratch } from './support/files.js';

const path = scratch();
const runs = { seed: 1, numRuns: 300 };

/** Text made of a format's own pieces, with stray characters among them. */
function jumble(...pieces: string[]) {
  const piece = fc.oneof(
    { weight: 6, arbitrary: fc.constantFrom(...pieces) },
    fc.string({ unit: 'binary', maxLength: 2 }),
  );
  return fc.array(piece, { maxLength: 24 }).map((parts) => parts.join(''));
}

/** Sound lines, some of them with a stretch replaced. */
function spoilt(...lines: string[]) {
  const edit = fc.option(fc.tuple(fc.nat(120), fc.nat(6), fc.string({ maxLength: 4 })), {
    freq: 2,
  });
  const line = fc
    .tuple(fc.constantFrom(...lines), edit)
    .map(([text, edit]) =>
      edit ? text.slice(0, edit[0]) + edit[2] + text.slice(edit[0] + edit[1]) : text,
    );
  return fc.array(line, { minLength: 6, maxLength: 20 });
}

test('any annotation file gives boxes and corners, or is refused as invalid', async () => {
  const texts = jumble('1,2,3,4\n', '7', '-2.5', '1e999', 'NaN', ',', ';', ' ', '\t', '"', '\r\n');
  const outcomes = new Set();
  await fc.assert(
    fc.asyncProperty(texts, async (text) => {
      await writeFile(path('truth.txt'), text);
      const regions = await readRegions(path('truth.txt')).catch((error) => {
        expect(error).toMatchObject({ code: 'DATA_INVALID' });
        outcomes.add('refused');
        return [];
      });
      for (const region of regions) {
        expect([4, 8].includes(region.length) || region.every(Number.isNaN)).toBe(true);
        expect(region.map(Math.abs)).not.toContain(Infinity);
        outcomes.add('read');
      }
    }),
    runs,
  );
  expect(outcomes).toEqual(new Set(['read', 'refused']));
});

test.for([
  {
    name: 'ffmpeg',
    open: () => new FfmpegLog(),
    lines: spoilt(
      '[info]   Duration: 00:00:08.00, start: 0.000000, bitrate: 90 kb/s',
      '[info]   Stream #0:0: Video: h264, yuv420p, 64x48, 25 fps, 25 tbr',
      '[showinfo] [info] config in time_base: 1/12800, frame_rate: 25/1',
      '[showinfo] [info] n:   3 pts:   1536 pts_time:0.12 fmt:yuv420p sar:1/1 s:64x48 i:P',
      '[showinfo] [info] color_range:tv color_space:bt709 color_primaries:unknown',
      '[h264] [error] error while decoding MB 1 1',
    ),
  },
  {
    name: 'GStreamer',
    open: () => new Gstreamer('videotestsrc'),
    lines: spoilt(
      'a:kestrel.GstPad:sink: caps = video/x-raw, format=(string)I420, width=(int)64, height=(int)48, framerate=(fraction)30/1',
      'a:kestrel: last-message = chain   ******* (kestrel:sink) (4608 bytes, dts: none, pts: 0:00:00.033, duration: 0)',
      'ERROR: from element /GstPipeline:pipeline0/GstV4l2Src:v4l2src0: No such device',
    ),
  },
])('any log of $name is read without a throw, and gives finite times', ({ open, lines }) => {
  let pictures = 0;
  fc.assert(
    fc.property(lines, (printed) => {
      const log = open();
      for (const { layout, seconds = 0 } of printed.flatMap((line) => log.read(line) ?? [])) {
        expect(['i420', 'rgb', 'rgba', 'gray16']).toContain(layout.format);
        expect(Number.isFinite(seconds)).toBe(true);
        pictures++;
      }
      const { frameRate = 1, frames = 1 } = log.info;
      expect(Number.isFinite(frameRate + frames)).toBe(true);
    }),
    { ...runs, numRuns: 2000 },
  );
  expect(pictures).toBeGreaterThan(100);
});

test('a pipeline splits into the words that were quoted into it', () => {
  const word = fc.stringMatching(/^[\w =!/.,]{1,12}$/);
  fc.assert(
    fc.property(fc.array(word), fc.constantFrom('"', "'"), (words, quote) => {
      expect(wordsOf(words.map((text) => quote + text + quote).join(' '))).toEqual(words);
    }),
    runs,
  );
});

test('any value of a patrol setting is taken, or refused by name', () => {
  const settings = Object.entries(parseConfig()).flatMap(([section, values]) =>
    Object.keys(values).map((key) => [section, key]),
  );
  fc.assert(
    fc.property(fc.constantFrom(...settings), fc.jsonValue(), ([section, key], value) => {
      let taken;
      try {
        taken = parseConfig({ [section]: { [key]: value } });
      } catch (error) {
        return void expect(error.message).toContain(section);
      }
      expect(taken[section][key]).toEqual(value);
    }),
    runs,
  );
});
