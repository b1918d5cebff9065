import { connect } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { serveConsole } from '../../lib/patrol/index.js';
import { rig } from '../patrol/rig.js';

async function served() {
  const flight = await rig();
  const { url, close } = await serveConsole(flight.patrol);
  onTestFinished(close);
  await flight.run(0.1);
  const { origin, port, searchParams } = new URL(url);
  const token = searchParams.get('token');
  const ask = (path, body?, given = token) =>
    fetch(origin + path, {
      method: body ? 'POST' : 'GET',
      body,
      headers: given ? { authorization: `Bearer ${given}` } : {},
    });
  return { ...flight, url, origin, port, token, ask };
}

test('it listens on loopback, and every request needs the token', async () => {
  const { origin, ask, token, patrol, follow } = await served();
  await follow();
  expect(origin).toMatch(/^http:\/\/127\.0\.0\.1:/);
  for (const given of ['', token.slice(1), `${token}x`]) {
    for (const path of ['/', '/state', '/picture', '/other'])
      expect((await ask(path, undefined, given)).status).toBe(401);
    for (const path of ['/pick', '/follow', '/stop', '/resume'])
      expect((await ask(path, '{}', given)).status).toBe(401);
  }
  expect(patrol.state.phase).toBe('following');
  await expect(serveConsole(patrol, { token: 'short' })).rejects.toThrow(/16 to 256/);
});

test('malformed requests change nothing', async () => {
  const { ask, patrol, follow, run } = await served();
  await follow();
  const { consent } = patrol.state;
  const pick = (frame, target) => JSON.stringify({ frame, target });
  for (const [path, body, status] of [
    ['/pick', '{', 400],
    ['/pick', 'null', 400],
    ['/pick', pick(100, { x: '1', y: 1 }), 400],
    ['/pick', pick(100, { x: 1, y: 1, width: -1, height: 1 }), 400],
    ['/pick', pick(100, { x: 9999, y: 1 }), 400],
    ['/pick', pick(9999, { x: 1, y: 1 }), 409],
    ['/follow', '{}', 400],
    ['/follow', '{"target":2}', 409],
    ['/stop', '[]', 400],
    ['/stop', '{"order":{"sender":"a"}}', 400],
    ['/stop', `{}${' '.repeat(5000)}`, 413],
    ['/stop', undefined, 404],
  ]) {
    expect([path, body, (await ask(path, body)).status]).toEqual([path, body, status]);
  }
  expect(patrol.state.consent).toBe(consent);
  await run(0.1);
  expect(patrol.state).toMatchObject({ phase: 'following', target: { id: 1 } });
});

test('a viewer that reads nothing holds up neither the tracker nor another viewer', async () => {
  const { ask, port, token, pick, run, script } = await served();
  await pick();
  const stuck = connect(Number(port), '127.0.0.1')
    .pause()
    .on('error', () => {});
  onTestFinished(() => void stuck.destroy());
  stuck.write(`GET /picture?token=${token} HTTP/1.1\r\nHost: x\r\n\r\n`.repeat(8));
  const before = script.picks[0].updates.length;
  await run(2);
  expect(script.picks[0].updates.length - before).toBe(40);
  const { frame } = JSON.parse((await ask('/picture')).headers.get('kestrel-picture'));
  expect(frame + 1).toBe(script.picks[0].updates.at(-1));
});

test('a program needs no `order`, and is answered in JSON', async () => {
  const { ask, patrol, run, mode } = await served();
  const post = async (path, body = {}) => (await ask(path, JSON.stringify(body))).json();
  const { frame } = JSON.parse((await ask('/picture')).headers.get('kestrel-picture'));
  expect(await post('/pick', { frame, target: { x: 320, y: 180 } })).toEqual({ target: 1 });
  await run(0.5);
  expect(await post('/follow', { target: 1 })).toEqual({});
  await run(2);
  expect(patrol.state.phase).toBe('following');
  expect(await post('/stop')).toEqual({ holding: true });
  await run(1);
  expect(await post('/resume')).toEqual({});
  await run(1);
  expect(mode()).toBe('Auto');
  expect(await (await ask('/', undefined, '')).json()).toEqual({ error: expect.any(String) });
});
