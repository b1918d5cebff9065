// Runs ArduCopter's own simulator on loopback, as its pilot and its ground station.
import { spawn } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { EventEmitter, once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { common, minimal, standard } from 'node-mavlink';
import { compose, rotation, toMetres, toPlace } from '../../lib/patrol/control/geometry.js';
import { Signing } from '../../lib/patrol/index.js';
import { Link } from '../../lib/patrol/mavlink/link.js';
import { openUdp } from '../../lib/patrol/mavlink/transport.js';
import { HOME } from '../../lib/patrol/sim/autopilot.js';
import { SimulatedClock } from '../../lib/patrol/sim/clock.js';

export const KEY = Buffer.alloc(32, 'key');
export const MODE = { auto: 3, guided: 4, loiter: 5, rtl: 6, brake: 17 };
export const CHANNEL = { throttle: 3, mode: 5, gimbal: 6, consent: 8 };
const [STATION, HOME_ALTITUDE] = [190, 488];
const { MavCmd } = common;

const PARAMETERS = {
  ...{ FRAME_CLASS: 1, FRAME_TYPE: 0, MOT_THST_HOVER: 0.39, WPNAV_SPEED: 200 },
  // Simulated sensors need no calibration, and one filter and no log keep it quick.
  ...{ ARMING_CHECK: 0, EK3_IMU_MASK: 1, LOG_BACKEND_TYPE: 0, SIM_BARO_RND: 0 },
  ...{ COMPASS_OFS_X: 5, COMPASS_OFS_Y: 13, COMPASS_OFS_Z: -18 },
  ...{ COMPASS_USE2: 0, COMPASS_USE3: 0 },
  ...{ SERIAL1_BAUD: 921, FLTMODE1: MODE.loiter, FLTMODE2: MODE.loiter },
  ...{ MNT1_TYPE: 7, SERVO9_FUNCTION: 6, SERVO10_FUNCTION: 7, SERVO11_FUNCTION: 8 },
  [`RC${CHANNEL.gimbal}_OPTION`]: 214,
};

async function freePort() {
  const { port, close } = await openUdp('127.0.0.1', 0, true);
  await close();
  return port;
}

/** Its clock is the firmware's own, so the flight is the same on a slow machine. */
export class Firmware {
  readonly clock = new SimulatedClock();
  /** What the station last heard of each kind. */
  readonly heard = {};
  readonly texts = [];
  /** The pilot's channels, in microseconds. */
  readonly radio = Uint16Array.of(1500, 1500, 1000, 1500, 1000, 1500, 1000, 1000);
  /** Where the companion computer should listen. */
  companionPort;
  readonly #news = new EventEmitter();
  readonly #closers = [];
  #time = 0;
  #child;
  #station;
  #servos;

  async boot(binary, parameters = {}) {
    const folder = mkdtempSync(join(tmpdir(), 'kestrel-firmware-'));
    const lines = Object.entries({ ...PARAMETERS, ...parameters }).map((pair) => pair.join(' '));
    writeFileSync(join(folder, 'defaults.parm'), `${lines.join('\n')}\n`);
    this.#servos = parameters.MNT1_TYPE === 1;
    const [transport, rcPort] = [await openUdp('127.0.0.1', 0, true), await freePort()];
    this.companionPort = await freePort();
    this.#listen(new Link(transport));
    this.#station = new Link({ send: transport.send }, new Signing(KEY, this.clock));
    this.#station.system = 255;

    const args = [
      ...['--model', '+', '--speedup', '3', '--defaults', 'defaults.parm'],
      ...['--home', `${HOME.latitude},${HOME.longitude},${HOME_ALTITUDE},90`],
      ...['--rc-in-port', `${rcPort}`, '--serial0', `udpclient:127.0.0.1:${transport.port}`],
      ...['--serial1', `udpclient:127.0.0.1:${this.companionPort}`],
      ...[2, 5, 6, 7, 8].flatMap((serial) => [`--serial${serial}`, 'none:0']),
    ];
    const child = (this.#child = spawn(resolve(binary), args, { cwd: folder, stdio: 'ignore' }));
    child.on('error', (error) => this.#news.emit('error', error));
    child.on('exit', (code) => this.#news.emit('error', new Error(`the firmware ended: ${code}`)));
    const transmitter = createSocket('udp4').on('error', () => {});
    const kill = () => child.kill('SIGKILL');
    process.on('exit', kill);
    this.#closers.push(
      () => (child.removeAllListeners('exit'), kill(), process.off('exit', kill)),
      () => transmitter.close(),
      () => transport.close(),
      () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }),
    );
    this.clock.every(0.05, () => transmitter.send(this.radio.slice(), rcPort, '127.0.0.1'));
    this.clock.every(1, () => this.#station.beat(STATION, minimal.MavType.GCS));

    while (!this.#time) {
      await once(this.#news, 'Heartbeat');
      this.#askForStreams();
    }
    this.send(common.SetupSigning, { secretKey: [...KEY], initialTimestamp: 1n });
    // A relative position with a home means that the filter has settled on the satellites.
    await this.until(() => this.heard.GlobalPositionInt?.lat && this.heard.HomePosition, 90);
    this.command(MavCmd.REQUEST_MESSAGE, standard.AutopilotVersion.MSG_ID);
  }

  async close() {
    for (const close of this.#closers.splice(0)) await close();
  }

  get version() {
    const version = this.heard.AutopilotVersion.flightSwVersion;
    return [24, 16, 8].map((shift) => (version >>> shift) & 255).join('.');
  }

  get mode() {
    return this.heard.Heartbeat.customMode;
  }

  /** The truth of the physics, which the firmware itself only estimates. */
  get pose() {
    const { latInt, lonInt, alt, yaw, pitch, roll, vn, ve } = this.heard.SimState;
    const place = { latitude: latInt / 1e7, longitude: lonInt / 1e7 };
    const base = this.#servos ? rotation(yaw, pitch, roll) : rotation(yaw);
    return {
      position: toMetres(place, HOME, alt - HOME_ALTITUDE),
      speed: Math.hypot(vn, ve),
      heading: yaw,
      camera: compose(base, this.heard.GimbalDeviceAttitudeStatus.q),
    };
  }

  /** Lets the firmware's time pass until its next report. */
  async step() {
    while (this.#time <= this.clock.now() + 1e-6) await once(this.#news, 'time');
    await this.clock.advance(this.#time - this.clock.now());
  }

  async until(done, seconds, each = () => {}) {
    for (const end = this.clock.now() + seconds; !done(); await each()) {
      if (this.clock.now() > end) throw new Error(`never: ${done}\n${this.texts.join('\n')}`);
      await this.step();
    }
  }

  /** Stops the firmware's time while a slow job runs. */
  async paused(job) {
    this.#child.kill('SIGSTOP');
    await job().finally(() => this.#child.kill('SIGCONT'));
  }

  send(Kind, fields) {
    this.#station.send(STATION, Kind, { targetSystem: 1, targetComponent: 1, ...fields });
  }

  command(command, ...params) {
    this.commandTo(1, command, ...params);
  }

  commandTo(targetComponent, command, ...params) {
    const numbered = params.map((value, i) => [`_param${i + 1}`, value]);
    this.send(common.CommandLong, { command, targetComponent, ...Object.fromEntries(numbered) });
  }

  set(paramId, paramValue) {
    this.send(common.ParamSet, { paramId, paramValue, paramType: common.MavParamType.REAL32 });
  }

  async setMode(mode) {
    await this.#insist(() => this.mode === mode, MavCmd.DO_SET_MODE, 1, mode);
  }

  /** As QGroundControl does it: Guided first, and then the place. */
  async goTo(position) {
    await this.setMode(MODE.guided);
    const item = { ...itemAt(MavCmd.DO_REPOSITION, position), _param1: -1, _param4: NaN };
    this.send(common.CommandInt, { ...item, _param5: item.x, _param6: item.y, _param7: item.z });
  }

  /** Each item is a command and a position. */
  async upload(items) {
    const all = [items[0], ...items].map(([command, position]) => itemAt(command, position));
    const serve = ({ seq }) => this.send(common.MissionItemInt, { ...all[seq], seq });
    this.#news.on('MissionRequest', serve);
    delete this.heard.MissionAck;
    this.send(common.MissionCount, { count: all.length });
    await this.until(() => this.heard.MissionAck?.type === 0, 10);
    this.#news.off('MissionRequest', serve);
    this.command(MavCmd.DO_SET_MISSION_CURRENT, 1);
  }

  async takeOff(height) {
    await this.setMode(MODE.guided);
    const armed = () => this.heard.Heartbeat.baseMode & minimal.MavModeFlag.SAFETY_ARMED;
    await this.#insist(armed, MavCmd.COMPONENT_ARM_DISARM, 1);
    this.radio[CHANNEL.throttle - 1] = 1500;
    const up = () => -this.pose.position[2] > height - 0.5;
    await this.#insist(up, MavCmd.NAV_TAKEOFF, 0, 0, 0, 0, 0, 0, height);
  }

  async #insist(done, command, ...params) {
    const send = () => this.command(command, ...params);
    const stop = this.clock.every(1, send);
    send();
    await this.until(done, 60).finally(stop);
  }

  #askForStreams() {
    for (const [{ MSG_ID }, rate] of [
      [common.SimState, 40],
      [common.GimbalDeviceAttitudeStatus, 40],
      [minimal.Heartbeat, 10],
      [common.GimbalManagerStatus, 5],
      [common.GlobalPositionInt, 2],
      [common.ExtendedSysState, 2],
      [common.HomePosition, 1],
    ]) {
      this.command(MavCmd.SET_MESSAGE_INTERVAL, MSG_ID, 1e6 / rate);
    }
  }

  #listen(link) {
    for (const Kind of [
      ...[minimal.Heartbeat, standard.AutopilotVersion, common.SimState, common.HomePosition],
      ...[common.GlobalPositionInt, common.ExtendedSysState, common.MissionRequest],
      ...[common.MissionAck, common.GimbalManagerStatus, common.GimbalDeviceAttitudeStatus],
    ]) {
      link.on(Kind, (message, { component }) => {
        if (component !== 1 || message.gimbalDeviceId > 1) return;
        this.heard[Kind.name] = message;
        this.#news.emit(Kind.name, message);
      });
    }
    link.on(common.StatusText, ({ text }) => this.texts.push(text));
    this.#news.on('GimbalDeviceAttitudeStatus', ({ timeBootMs }) => {
      this.#time = timeBootMs / 1000;
      this.#news.emit('time');
    });
  }
}

function itemAt(command, position) {
  const { latitude, longitude } = toPlace(position, HOME);
  const [x, y] = [latitude, longitude].map((degrees) => Math.round(degrees * 1e7));
  const frame = common.MavFrame.GLOBAL_RELATIVE_ALT;
  return { command, frame, autocontinue: 1, x, y, z: -position[2] };
}
