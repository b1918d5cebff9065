import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import sharp from 'sharp';
import { describe, expect, test, type TestContext } from 'vitest';
import type { Box } from '../../lib/index.js';
import { centreOf, clamp, overlap, shifted, sizeOf } from '../../lib/support/box.js';
import { realClip } from '../support/clips.js';
import { sharedData } from '../support/shared.js';
import { trackAll, useEngine } from './support.js';

const opened = useEngine();

const grown = ({ x, y, width, height }: Box, by: number) => {
  const [left, top] = [Math.round(x - by), Math.round(y - by)];
  return { left, top, width: Math.round(width + 2 * by), height: Math.round(height + 2 * by) };
};

test.for(['uav123-car10', 'uav123-person11', 'uav123-boat5', 'uav123-bike1'])(
  'blurred for 2 s beside a sharp copy of itself, the target of %s is not given up for it',
  async (name, context) => {
    const { frames, truth } = await realClip(context, name, 45);
    const pictures = await Promise.all(
      frames.map(async ({ data, width, height, time }, i) => {
        const raw = { width, height, channels: 1 } as const;
        const picture = () => sharp(data.subarray(0, width * height), { raw });
        const area = grown(truth[i], 2);
        area.left = clamp(area.left, 0, width - area.width);
        area.top = clamp(area.top, 0, height - area.height);
        const away = Math.round(4 * sizeOf(truth[10])) * (truth[10].x < width / 2 ? 1 : -1);
        const part = () => picture().extract(area);
        const blurred = part().blur(sizeOf(truth[i]) / 12);
        const layers =
          i < 10 || i >= 30
            ? []
            : [
                { input: await blurred.png().toBuffer(), left: area.left, top: area.top },
                { input: await part().png().toBuffer(), left: area.left + away, top: area.top },
              ];
        const luma = await picture().composite(layers).greyscale().removeAlpha().raw().toBuffer();
        return { data: luma, width, height, format: 'gray', time } as const;
      }),
    );
    const results = await trackAll(opened.engine, pictures, truth[0]);
    const wrong = results.filter(
      ({ status, box }, i) => status === 'tracking' && overlap(box, truth[i]) === 0,
    );
    expect(wrong).toEqual([]);
    expect(results.at(-1).status).toBe('tracking');
  },
);

describe('in thermal photographs', () => {
  /** The first person of each of ten photographs who is of about 10×17 px, and stands clear. */
  async function figures(context: TestContext) {
    const folder = sharedData(context, 'training/hit_uav');
    const labels = JSON.parse(readFileSync(join(folder, 'annotations.json'), 'utf8'));
    const person = labels.categories.find(({ name }) => /person/i.test(name)).id;
    const found = [];
    for (const { id, file_name: file, width, height } of labels.images) {
      const objects = labels.annotations
        .filter(({ image_id: own }) => own === id)
        .map(({ category_id: kind, bbox: [x, y, w, h] }) => {
          return { kind, box: { x, y, width: w, height: h } };
        });
      const { box } =
        objects.find(
          ({ kind, box }) =>
            kind === person &&
            Math.abs(sizeOf(box) - 13) < 3 &&
            Math.min(box.x, box.y, width - box.x, height - box.y) > 70 &&
            objects.every((other) => other.box === box || !overlap(other.box, box)),
        ) ?? {};
      if (!box) continue;
      const data = await sharp(join(folder, 'images', file))
        .greyscale()
        .raw()
        .toBuffer();
      if (found.push({ data, width, height, box }) === 10) break;
    }
    expect(found).toHaveLength(10);
    return found;
  }

  test('a click finds a small figure', async (context) => {
    const fits = [];
    for (const { box, ...picture } of await figures(context)) {
      const tracker = await opened.engine.track({ ...picture, format: 'gray' }, centreOf(box));
      fits.push(overlap(tracker.result.box, box));
      await tracker.close();
    }
    expect(Math.min(...fits)).toBeGreaterThan(0.3);
  });

  test('nothing is surely, or for a second, taken for a person who is painted out', async (context) => {
    const claims = [];
    for (const { data, width, height, box } of await figures(context)) {
      const [empty, area] = [Buffer.from(data), grown(box, 3)];
      for (let row = area.top; row < area.top + area.height; row++) {
        const start = row * width + area.left;
        const [left, right] = [data[start - 1], data[start + area.width]];
        for (let i = 0; i < area.width; i++)
          empty[start + i] = left + ((right - left) * i) / area.width;
      }
      // The camera pans by a pixel a frame.
      const frames = Array.from({ length: 30 }, (_, i) => ({
        ...{ width: width - 32, height: height - 1, stride: width, time: i / 10 },
        data: (i < 10 ? data : empty).subarray(i),
        format: 'gray' as const,
      }));
      const results = await trackAll(opened.engine, frames, box);
      expect(overlap(results[9].box, shifted(box, { x: -9, y: 0 }))).toBeGreaterThan(0.5);
      claims.push(results.slice(10).filter(({ status }) => status === 'tracking'));
    }
    expect(claims.filter((own) => own.length > 0).length).toBeLessThanOrEqual(1);
    expect(claims.flat().length).toBeLessThan(10);
    expect(claims.flat().filter(({ confidence }) => confidence > 0.9)).toEqual([]);
  });
});
