import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, test } from 'vitest';
import { PixelPipe } from '../../lib/video/pixel-pipe.js';

test('a writer that fills the pipe waits for room, and is not refused', async () => {
  const [pipe, far] = await PixelPipe.open();
  const pixels = new Uint8Array(2 ** 24).fill(1);
  // `dd` fails at the first write that is refused, and this one is larger than any socket's buffer.
  const copy = `dd if=/dev/zero bs=${pixels.length} count=1 iflag=fullblock >&3`;
  const writer = spawn('sh', ['-c', copy], { stdio: ['ignore', 'ignore', 'ignore', far] });
  far.destroy();
  const [whole, [status]] = await Promise.all([pipe.fill(pixels), once(writer, 'exit')]);
  pipe.close();
  expect({ whole, status, unwritten: pixels.indexOf(1) }).toEqual({
    whole: true,
    status: 0,
    unwritten: -1,
  });
});
