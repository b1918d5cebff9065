import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import fc from 'fast-check';
import { common, minimal } from 'node-mavlink';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openTransport, Signing } from '../../lib/patrol/index.js';
import { Link } from '../../lib/patrol/mavlink/link.js';
import { openUdp } from '../../lib/patrol/mavlink/transport.js';
import { SimulatedClock } from '../../lib/patrol/sim/clock.js';
import { needPython, pythonEnvironment } from '../support/python.js';
import { folder, rig } from './rig.js';

const key = Buffer.alloc(32, 7);
const patiently = { timeout: 20_000 };

/** Makes the packets of one sender. */
function packer(signing?) {
  let packet;
  const link = new Link({ send: (bytes) => (packet = bytes) }, signing);
  return (Kind = minimal.Heartbeat, fields = { type: 2 }, component = 190) => (
    link.send(component, Kind, fields),
    packet
  );
}

function receiver(signing?) {
  const transport = {};
  new Link(transport, signing);
  return (packet) => transport.newReader()(packet);
}

function endpoint(transport) {
  onTestFinished(() => transport.close());
  const [link, heard] = [new Link(transport), []];
  link.on(minimal.Heartbeat, (_, { component }) => heard.push(component));
  return { link, heard };
}

async function listening(onSocket?) {
  const server = createServer(onSocket);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { server, port: server.address().port };
}

async function exchange(caller, listener) {
  await vi.waitFor(() => {
    caller.link.beat(5, 18);
    listener.link.beat(6, 18);
    expect([caller.heard[0], listener.heard[0]]).toEqual([6, 5]);
  }, patiently);
}

test('a listening UDP port answers whoever calls it', async () => {
  const listener = await openUdp('127.0.0.1', 0, true);
  await exchange(
    endpoint(await openTransport(`udp://127.0.0.1:${listener.port}`)),
    endpoint(listener),
  );
  await expect(openTransport(`udpin://127.0.0.1:${listener.port}`)).rejects.toMatchObject({
    code: 'LINK_FAILED',
  });
});

test('a listening TCP port answers whoever calls it', async () => {
  const { server, port } = await listening();
  await new Promise((resolve) => server.close(resolve));
  const listener = endpoint(await openTransport(`tcpin://127.0.0.1:${port}`));
  await exchange(endpoint(await openTransport(`tcp://127.0.0.1:${port}`)), listener);
});

test('a broken TCP connection is made again, and a packet in pieces after noise is read', async () => {
  let calls = 0;
  const packet = packer()();
  const { port } = await listening((socket) => {
    if (calls++ === 0) return socket.end(packet.subarray(0, 4));
    socket.write(Buffer.concat([Buffer.alloc(10), packet.subarray(0, 7)]));
    setTimeout(() => socket.write(packet.subarray(7)), 50);
  });
  const { heard } = endpoint(await openTransport(`tcp://127.0.0.1:${port}`));
  await vi.waitFor(() => expect(heard).toEqual([190]), patiently);
});

test('a serial port carries every byte value both ways', async (context) => {
  needPython(context);
  const echo =
    'import os\nm, s = os.openpty()\nprint(os.ttyname(s), flush=True)\nwhile True: os.write(m, os.read(m, 999))';
  const child = spawn(pythonEnvironment.KESTREL_PYTHON, ['-c', echo]);
  onTestFinished(() => void child.kill());
  const device = String((await once(child.stdout, 'data'))[0]).trim();
  const { link, heard } = endpoint(await openTransport(`serial://${device}:921600`));
  const all = Array.from({ length: 256 }, (_, i) => i);
  for (const component of all) {
    link.beat(component, 18);
    if (component % 32 === 31)
      await vi.waitFor(() => expect(heard).toHaveLength(component + 1), patiently);
  }
  expect(heard).toEqual(all);
});

test.each(['', '127.0.0.1:14550', 'udp://127.0.0.1', 'udp://127.0.0.1:70000', 'serial://ttyS0'])(
  'the address "%s" is refused, with the forms that work',
  (url) => expect(openTransport(url)).rejects.toThrow(/udpin:\/\/HOST:PORT/),
);

test('signing refuses what is unsigned, forged, replayed or old', async () => {
  const clock = new SimulatedClock();
  const [pack, accepts] = [packer(new Signing(key, clock)), receiver(new Signing(key, clock))];
  const [first, second, late] = [pack(), pack(), pack(undefined, undefined, 191)];
  const forged = packer(new Signing(Buffer.alloc(32), clock))();
  expect([packer()(), forged, second, second, first].map(accepts)).toEqual([
    false,
    false,
    true,
    false,
    false,
  ]);
  await clock.advance(61);
  expect([late, pack()].map(accepts)).toEqual([false, true]);
});

test('signing time survives a restart with a date of 1970, and catches up with its peer', async () => {
  const [clock, root] = [new SimulatedClock(), folder()];
  const [keyFile, timeFile] = [join(root, 'key'), join(root, 'time')];
  writeFileSync(keyFile, `${key.toString('hex')}\r\n`);
  const accepts = receiver(new Signing(key, clock));
  const peer = packer(await Signing.open(keyFile, timeFile, clock));
  expect(accepts(peer())).toBe(true);

  const date = vi.spyOn(Date, 'now').mockReturnValue(0);
  onTestFinished(() => date.mockRestore());
  expect(accepts(packer(await Signing.open(keyFile, timeFile, clock))())).toBe(true);
  const behind = new Signing(key, clock);
  expect(accepts(packer(behind)(undefined, undefined, 9))).toBe(false);
  receiver(behind)(peer());
  expect(accepts(packer(behind)(undefined, undefined, 9))).toBe(true);
});

test('noise, and commands that are cut or spoilt, change nothing in flight', async () => {
  const { patrol, follow, run, events, inject } = await rig();
  await follow();
  const before = events.length;
  const stop = packer()(common.CommandLong, {
    command: 2010,
    targetSystem: 1,
    targetComponent: 100,
  });
  for (const noise of fc.sample(fc.uint8Array({ maxLength: 300, size: 'max' }), {
    seed: 6,
    numRuns: 500,
  })) {
    inject(Buffer.from([0xfd, ...noise]));
  }
  for (let at = 0; at < stop.length; at++) {
    inject(stop.subarray(0, at));
    inject(Buffer.from(stop.with(at, stop[at] ^ 0x10)));
  }
  const pack = packer();
  inject(pack(common.Attitude, { yaw: NaN }, 1));
  inject(pack(common.GimbalDeviceAttitudeStatus, { q: [NaN, 0, 0, 0] }, 1));
  inject(pack(common.CameraFovStatus, { hfov: NaN }, 101));
  inject(pack(common.SystemTime, { timeUnixUsec: 2n ** 64n - 1n }, 1));
  inject(pack(minimal.Heartbeat, { type: 2, autopilot: 3, customMode: 5 }, 2));
  await run(1);
  expect([patrol.state.phase, events.length]).toEqual(['following', before]);
  inject(stop);
  expect(patrol.state.phase).toBe('holding');
});
