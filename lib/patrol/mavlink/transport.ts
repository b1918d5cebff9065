import { execFile } from 'node:child_process';
import { createSocket, type RemoteInfo } from 'node:dgram';
import { once } from 'node:events';
import { constants, openSync } from 'node:fs';
import { connect, createServer, isIPv6, type Socket } from 'node:net';
import { ReadStream } from 'node:tty';
import { promisify } from 'node:util';
import { KestrelError, messageOf } from '../../support/errors.js';

/**
 * Takes the bytes of one stream, or of one datagram. True if they held a good packet. `answer`
 * reaches a sender that `send` does not yet.
 */
export type Reader = (bytes: Buffer, answer?: (bytes: Buffer) => void) => boolean;

/** Carries bytes. What cannot be sent at once is dropped, since a late command is a wrong one. */
export interface Transport {
  /** Until it is set, what arrives is dropped. */
  newReader?: () => Reader;
  send(bytes: Buffer): void;
  close(): Promise<void>;
}

const MOST_PEERS = 8;
const MOST_QUEUED_BYTES = 2048;
const REDIAL_MS = 1000;
const FORMS =
  'udp://HOST:PORT, udpin://HOST:PORT, tcp://HOST:PORT, tcpin://HOST:PORT or serial://DEVICE:BAUD';

export type Address =
  | { scheme: 'udp' | 'udpin' | 'tcp' | 'tcpin'; host: string; port: number }
  | { scheme: 'serial'; device: string; baud: string };

export function parseAddress(url: string): Address {
  const [, device, baud] = /^serial:\/\/(\/.+):(\d+)$/.exec(url) ?? [];
  if (device) return { scheme: 'serial', device, baud };
  const [, scheme, host, port] = /^((?:udp|tcp)(?:in)?):\/\/([^\s/@]+):(\d+)$/.exec(url) ?? [];
  if (scheme && Number(port) >= 1 && Number(port) <= 65_535) {
    return { scheme: scheme as 'udp', host: host.replace(/^\[|\]$/g, ''), port: Number(port) };
  }
  throw new RangeError(`the MAVLink address ${url} is not of the form ${FORMS}`);
}

/** `udp` and `tcp` call an address; `udpin` and `tcpin` listen on one. */
export async function openTransport(url: string): Promise<Transport> {
  const address = parseAddress(url);
  try {
    switch (address.scheme) {
      case 'udp':
      case 'udpin':
        return await openUdp(address.host, address.port, address.scheme === 'udpin');
      case 'tcpin':
        return await listenTcp(address.host, address.port);
      case 'tcp':
        return await dial(async () => {
          const socket = connect({ host: address.host, port: address.port, noDelay: true });
          await once(socket, 'connect');
          return socket;
        });
      case 'serial':
        return await dial(() => openSerial(address.device, address.baud));
    }
  } catch (error) {
    const message = `cannot open ${url}: ${messageOf(error).trim()}`;
    throw new KestrelError('LINK_FAILED', message, { cause: error });
  }
}

/** A listener answers the last few addresses from which good packets came. */
export async function openUdp(
  host: string,
  port: number,
  listen: boolean,
): Promise<Transport & { port: number }> {
  const socket = createSocket(isIPv6(host) ? 'udp6' : 'udp4');
  if (listen) socket.bind(port, host);
  else socket.connect(port, host);
  await once(socket, listen ? 'listening' : 'connect').catch((error: unknown) => {
    socket.close();
    throw error;
  });
  // A peer that is not up yet refuses datagrams. Its silence is what counts as a lost link.
  socket.on('error', () => undefined);
  const peers = new Map<string, RemoteInfo>();
  const transport: Transport & { port: number } = {
    port: socket.address().port,
    send(bytes) {
      if (!listen) socket.send(bytes);
      else for (const peer of peers.values()) socket.send(bytes, peer.port, peer.address);
    },
    close: () => new Promise((resolve) => setImmediate(() => socket.close(resolve))),
  };
  socket.on('message', (bytes, from) => {
    const answer = (reply: Buffer) => socket.send(reply, from.port, from.address);
    if (!transport.newReader?.()(bytes, listen ? answer : undefined)) return;
    const name = `${from.address} ${from.port}`;
    peers.delete(name);
    peers.set(name, from);
    if (peers.size > MOST_PEERS) peers.delete([...peers.keys()][0]);
  });
  return transport;
}

class Streams implements Transport {
  newReader?: () => Reader;
  readonly #sockets = new Set<Socket>();

  constructor(private readonly onClose: () => void) {}

  add(socket: Socket): void {
    let read: Reader | undefined;
    this.#sockets.add(socket);
    socket
      .on('data', (bytes: Buffer) => (read ??= this.newReader?.())?.(bytes))
      .on('error', () => socket.destroy())
      .on('end', () => socket.destroy())
      .on('close', () => this.#sockets.delete(socket));
  }

  send(bytes: Buffer): void {
    for (const socket of this.#sockets) {
      if (socket.writableLength < MOST_QUEUED_BYTES) socket.write(bytes);
    }
  }

  async close(): Promise<void> {
    this.onClose();
    await new Promise(setImmediate);
    for (const socket of this.#sockets) socket.destroy();
  }
}

async function listenTcp(host: string, port: number): Promise<Transport> {
  const streams = new Streams(() => server.close());
  const server = createServer({ noDelay: true }, (socket) => streams.add(socket));
  server.maxConnections = MOST_PEERS;
  await once(server.listen(port, host), 'listening');
  return streams;
}

/** Opens a stream, and opens it again whenever it breaks. */
async function dial(open: () => Promise<Socket>): Promise<Transport> {
  let closed = false;
  const streams = new Streams(() => (closed = true));
  const adopt = (socket: Socket) =>
    closed ? void socket.destroy() : streams.add(socket.on('close', redial));
  const redial = (): void =>
    void setTimeout(() => closed || open().then(adopt, redial), REDIAL_MS).unref();
  adopt(await open());
  return streams;
}

async function openSerial(device: string, baud: string): Promise<Socket> {
  const settings = [baud, 'raw', '-echo', 'clocal', '-crtscts', '-cstopb'];
  await promisify(execFile)('stty', ['-F', device, ...settings]);
  return new ReadStream(
    openSync(device, constants.O_RDWR | constants.O_NOCTTY | constants.O_NONBLOCK),
  );
}

/** For a camera with no autopilot: nothing comes, and what is sent goes nowhere. */
export const noTransport = (): Transport => ({ send() {}, close: () => Promise.resolve() });
