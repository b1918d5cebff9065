import { once } from 'node:events';
import { expect, test } from 'vitest';
import { systemClock } from '../../lib/patrol/clock.js';
import { openTransport, Signing } from '../../lib/patrol/index.js';
import { needPython, python } from '../support/python.js';
import { livePatrol, scriptedEngine } from './rig.js';

test.for([
  ['ardupilot', 'unsigned'],
  ['px4', 'signed'],
])(
  'pymavlink, as %s and a ground station, drives the service: %s',
  async ([kind, mode], context) => {
    needPython(context);
    const key = mode === 'signed' ? Buffer.alloc(32, 'key') : undefined;
    const peer = python('test/patrol/peer.py', kind, ...(key ? [key.toString('hex')] : []));
    const [port] = await Promise.race([once(peer.child.stdout, 'data'), peer]);
    const { engine, script } = scriptedEngine();
    script.during = () =>
      void (script.status = 'width' in script.picks.at(-1).target ? 'tracking' : 'lost');
    livePatrol({
      engine,
      transport: await openTransport(`udp://127.0.0.1:${Number(port)}`),
      signing: key && new Signing(key, systemClock),
      allowMotion: true,
      config: { limits: { commandSeconds: 1 }, follow: { consentChannel: 8 } },
    });

    const { stdout } = await peer;
    expect(JSON.parse(stdout.split('\n')[1])).toEqual([
      'CAMERA_INFORMATION',
      'CAMERA_SETTINGS',
      'CAMERA_TRACKING_GEO_STATUS',
      'CAMERA_TRACKING_IMAGE_STATUS',
      'COMMAND_ACK',
      'COMMAND_LONG',
      'GIMBAL_MANAGER_SET_ATTITUDE',
      'HEARTBEAT',
      'PARAM_REQUEST_READ',
      'SET_POSITION_TARGET_LOCAL_NED',
    ]);
    const near = (value) => expect.closeTo(value, 2);
    expect(script.picks.map(({ target }) => target)).toEqual([
      { x: near(448), y: near(72), width: near(32), height: near(36) },
      { x: 160, y: 180 },
    ]);
  },
);
