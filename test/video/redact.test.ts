import fc from 'fast-check';
import { expect, test } from 'vitest';
import { redact } from '../../lib/video/redact.js';

test.each([
  ['rtsp://admin:hunter2@camera:554/main', 'rtsp://camera:554'],
  ['rtsp://admin:my two words@camera/main', 'rtsp://camera'],
  ['rtsp://admin:p@ss/w#rd@camera/main', 'rtsp://***'],
  ['rtsp://admin:hunter2/main', 'rtsp://***'],
  ['https://camera/user/me@hunter2', 'https://***'],
  ['https://sometoken@[::1]:8443/main', 'https://[::1]:8443'],
  ['rtmp://camera/live/my key', 'rtmp://camera'],
  ['srt://camera:9000?passphrase=hunter2&mode=caller', 'srt://camera:9000'],
  ['rtsp:/admin:hunter2@camera/main', 'rtsp:/camera'],
  ['rtsp//admin:hunter2@camera/main', 'rtsp//camera'],
  ['RTSP;//admin:hunter2@camera/main', 'RTSP;//camera'],
  ['rtsp:admin:hunter2@camera/main', 'rtsp:camera'],
  ['admin:hunter2@camera/main', '***@camera'],
  ['gst:rtspsrc user-id=admin user-pw="two words" ! fakesink', 'gst:rtspsrc'],
  ['/videos/http/12:30 me@home.mp4', '/videos/http/12:30 me@home.mp4'],
])('%s is shown as %s', (source, shown) => {
  expect(redact(`Cannot read ${source}: refused`, source)).toBe(`Cannot read ${shown}: refused`);
});

test("a stream's key is hidden where a server repeats it, but plain words are not", () => {
  const source = 'rtmp://camera/stream/k3y-123?token=sword%21fish';
  expect(redact('No stream k3y-123 for sword!fish', source)).toBe('No stream *** for ***');
  expect(redact('stream=k3y-123 is refused', 'gst:rtmp2src stream=k3y-123')).not.toContain('k3y');
});

test("no password survives, in its URL or in a program's message about it", () => {
  const passwords = fc.stringMatching(/^Z[!-~]{3,12}Z$/);
  const hidden = fc.property(passwords, (password) => {
    const url = `rtsp://admin:${password}@camera/main`;
    expect(redact(`Cannot read ${url}: no host '${password}@camera'`, url)).not.toContain(password);
  });
  fc.assert(hidden, { seed: 1 });
});
