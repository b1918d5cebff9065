import { expect, test, vi } from 'vitest';
import { checkCamera } from '../../lib/patrol/checks.js';
import { parseConfig } from '../../lib/patrol/config.js';

// More 4K frames than the patrol's buffer holds, at any speed of the machine.
vi.mock('../../lib/patrol/source.js', () => ({
  async *watchVideo() {
    const frame = { width: 3840, height: 2160, format: 'i420', data: new Uint8Array(12_441_600) };
    for (let i = 0; i < 50; i++) {
      frame.data[0] = i;
      yield frame;
    }
  },
}));

test('a 4K camera passes, though its first frame has left the buffer', async () => {
  const config = parseConfig({ limits: { commandSeconds: 1 } });
  const finding = await checkCamera('/dev/video0', config);
  expect(finding).toMatchObject({ status: 'ok', detail: expect.stringContaining('3840×2160') });
});
