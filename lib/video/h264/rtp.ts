import { randomInt } from 'node:crypto';
import { createSocket, type Socket } from 'node:dgram';
import { isIPv6 } from 'node:net';
import { type H264Packet, nalUnitsOf, parameterSetsOf } from './packet.js';

/** Bytes of payload, which leaves room for a VPN's headers. */
const LONGEST = 1200;
const PAYLOAD_TYPE = 96;
const TICKS_A_SECOND = 90_000;
const FRAGMENT = { type: 28, first: 0x80, last: 0x40 };
const [VERSION_2, MARKER] = [0x80, 0x80];
/** Bytes waiting for the network, beyond which pictures are left out. */
const MOST_QUEUED = 2 ** 20;

/** A NAL unit as it is, or as RFC 6184's fragmentation units. */
function payloadsOf(unit: Buffer): Buffer[][] {
  if (unit.length <= LONGEST) return [[unit]];
  const payloads: Buffer[][] = [];
  for (let at = 1; at < unit.length; at += LONGEST) {
    const ends =
      (at === 1 ? FRAGMENT.first : 0) | (at + LONGEST >= unit.length ? FRAGMENT.last : 0);
    const head = Buffer.of((unit[0] & 0xe0) | FRAGMENT.type, ends | (unit[0] & 0x1f));
    payloads.push([head, unit.subarray(at, at + LONGEST)]);
  }
  return payloads;
}

/** Sends H.264 as RTP over UDP. A receiver can join at any keyframe. */
export class RtpSender {
  readonly #socket: Socket;
  readonly #source = randomInt(2 ** 32);
  #sequence = randomInt(2 ** 16);

  /** `host` is an IP address. `onSent` is told of each picture, with the error if it could not be sent. */
  constructor(
    private readonly host: string,
    private readonly port: number,
    private readonly onSent: (error: Error | null) => void,
  ) {
    this.#socket = createSocket(isIPv6(host) ? 'udp6' : 'udp4').on('error', onSent);
  }

  send(packet: H264Packet): void {
    if (this.#socket.getSendQueueSize() > MOST_QUEUED) return;
    const units = [...(packet.key ? parameterSetsOf(packet.format) : []), ...nalUnitsOf(packet)];
    units.flatMap(payloadsOf).forEach((payload, index, { length }) => {
      const last = index === length - 1;
      const header = Buffer.alloc(12, VERSION_2);
      header[1] = PAYLOAD_TYPE | (last ? MARKER : 0);
      header.writeUInt16BE(this.#sequence++ % 2 ** 16, 2);
      header.writeUInt32BE(Math.round(packet.time * TICKS_A_SECOND) >>> 0, 4);
      header.writeUInt32BE(this.#source, 8);
      this.#socket.send([header, ...payload], this.port, this.host, last ? this.onSent : undefined);
    });
  }

  close(): void {
    this.#socket.close();
  }
}
