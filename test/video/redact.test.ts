import fc from 'fast-check';
import { expect, test } from 'vitest';
import { redact } from '../../lib/video/redact.js';

test.each([
  ['rtsp://admin:hunter2@camera:554/main', 'rtsp://admin:***@camera:554/main'],
  ['rtsp://admin:p@ss/w#rd@camera/main', 'rtsp://admin:***@camera/main'],
  ['https://sometoken@camera/main', 'https://***@camera/main'],
  ['srt://camera:9000?passphrase=hunter2&mode=caller', 'srt://camera:9000?passphrase=***&mode=***'],
  ['rtsp://camera/user=admin&password=hunter2', 'rtsp://camera/user=admin&password=***'],
  [
    'rtspsrc user-id=admin user-pw="two words" ! fakesink',
    'rtspsrc user-id=admin user-pw=*** ! fakesink',
  ],
  ['rtsp://camera:554/main', 'rtsp://camera:554/main'],
  ['/videos/me@home.mp4', '/videos/me@home.mp4'],
])('%s is shown as %s', (text, shown) => {
  expect(redact(text, text)).toBe(shown);
});

test("no password survives, in its URL or in a program's message about it", () => {
  const passwords = fc.stringMatching(/^Z[!-~]{3,12}Z$/);
  const hidden = fc.property(passwords, (password) => {
    const url = `rtsp://admin:${password}@camera/main`;
    expect(redact(`Cannot read ${url}: no host '${password}@camera'`, url)).not.toContain(password);
  });
  fc.assert(hidden, { seed: 1 });
});

test('a password with a space is hidden in its own URL', () => {
  const url = 'rtsp://admin:my two words@camera/main';
  expect(redact(`Cannot read ${url}: refused`, url)).toBe(
    'Cannot read rtsp://admin:***@camera/main: refused',
  );
});
