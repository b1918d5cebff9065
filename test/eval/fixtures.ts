import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Random } from '../../lib/support/random.js';
import { temporaryFolder } from '../support/files.js';

export const [WIDTH, HEIGHT, SIDE] = [128, 64, 12];

/** A folder that is removed after the test, holding the files given. */
export function folderWith(files = {}) {
  const root = temporaryFolder();
  addFiles(root, files);
  return root;
}

export function addFiles(root, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content);
  }
}

export const rows = (list) => `${list.join('\n')}\n`;
export const range = (count, first = 0) => Array.from({ length: count }, (_, i) => first + i);
export const box = (x, y, width, height) => ({ x, y, width, height });

/** Where the white square is on a frame. It crosses the picture in 50 frames, and starts again. */
export const squareAt = (frame) => [4 + 2 * (frame % 50), 20, SIDE, SIDE];

/** Films the square, as a video or as images numbered from 1. */
export function film(path, frames) {
  const pixels = Buffer.alloc(frames * WIDTH * HEIGHT);
  for (const frame of range(frames)) {
    const [x, y] = squareAt(frame);
    for (const row of range(SIDE, y)) {
      const start = (frame * HEIGHT + row) * WIDTH + x;
      pixels.fill(255, start, start + SIDE);
    }
  }
  mkdirSync(dirname(path), { recursive: true });
  const input = `-loglevel error -f rawvideo -pix_fmt gray -s ${WIDTH}x${HEIGHT} -i -`.split(' ');
  const format = path.endsWith('.jpg') ? 'yuvj420p' : 'yuv420p';
  execFileSync('ffmpeg', [...input, '-pix_fmt', format, '-y', path], { input: pixels });
}

/** A data set of videos of the square, by name and length. */
export function clips(lengths) {
  const root = join(folderWith(), 'clips');
  for (const [name, frames] of Object.entries(lengths)) {
    film(join(root, name, 'video.mp4'), frames);
    addFiles(root, { [`${name}/groundtruth.txt`]: rows(range(frames).map(squareAt)) });
  }
  return root;
}

/**
 * An engine whose tracker finds the square by its brightness. Its options: `jitter`, in pixels, drawn
 * from the seed; and `blindAt`, the frames on which it answers a far corner and says it is lost.
 */
export function squareEngine(model = 'square') {
  const engine = {
    info: { model, backend: 'cpu', precision: 'fp32' },
    starts: [],
    open: 0,
    createFrame: ({ width, height }) => ({
      data: new Uint8Array(width * height * 1.5),
      close() {},
    }),
    async track(first, start, options) {
      const { seed, jitter = 0, blindAt = [] } = options;
      const random = new Random(seed);
      const shake = () => random.between(-jitter, jitter);
      const leftOf = ({ data }) => data.subarray(26 * WIDTH).findIndex((value) => value > 128);
      const numberOf = (frame) => (leftOf(frame) - 4) / 2;
      engine.starts.push({ frame: numberOf(first), box: start, options });
      engine.open++;
      return {
        async update(frame) {
          if (blindAt.includes(numberOf(frame))) {
            return { box: box(110, 50, SIDE, SIDE), status: 'lost', confidence: 0.05 };
          }
          const found = box(leftOf(frame) + shake(), 20 + shake(), SIDE + shake() / 2, SIDE);
          return { box: found, status: 'tracking', confidence: 0.95 };
        },
        close: async () => void engine.open--,
      };
    },
  };
  return engine;
}
