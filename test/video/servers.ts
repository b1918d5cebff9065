import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { createServer } from 'node:net';
import { onTestFinished } from 'vitest';

/** Listens on loopback until the test ends. Gives `host:port`. */
export async function listen(server) {
  const sockets = new Set();
  server.on('connection', (socket) => sockets.add(socket.on('error', () => undefined)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return `127.0.0.1:${server.address().port}`;
}

/** An HTTP camera of 50 raw frames a second. A frame's first four bytes hold its number. */
export async function httpCamera(credentials?) {
  const expected = credentials && `Basic ${Buffer.from(credentials).toString('base64')}`;
  const server = createHttpServer((request, response) => {
    if (request.headers.authorization !== expected) {
      return response.writeHead(401, { 'WWW-Authenticate': 'Basic realm="camera"' }).end();
    }
    if (camera.down) return response.writeHead(503).end();
    const { width, height } = camera;
    response.write(`YUV4MPEG2 W${width} H${height} F50:1 Ip A1:1 C420\n`);
    const timer = setInterval(() => {
      if (camera.paused) return;
      const pixels = Buffer.alloc(1.5 * width * height, 128);
      pixels.writeUInt32LE(camera.sent++);
      response.write(Buffer.concat([Buffer.from('FRAME\n'), pixels]));
    }, 20);
    response.on('close', () => clearInterval(timer));
  });
  const camera = {
    width: 64,
    height: 48,
    sent: 0,
    paused: false,
    down: false,
    hangUp: () => server.closeAllConnections(),
    address: await listen(server),
  };
  return camera;
}

export function serialOf(frame) {
  return Buffer.from(frame.data.buffer).readUInt32LE();
}

/** An RTSP camera that plays a transport stream over its TCP connection, then hangs up. */
export function rtspCamera(transportStream) {
  const description = 'v=0\r\ns=camera\r\nt=0 0\r\nm=video 0 RTP/AVP 33\r\na=control:video\r\n';
  const play = (socket) => {
    let sequence = 0;
    const timer = setInterval(() => {
      const payload = transportStream.subarray(sequence * 376, ++sequence * 376);
      if (payload.length === 0) return socket.end();
      const header = Buffer.from([0x24, 0, 0, 0, 0x80, 33, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1]);
      header.writeUInt16BE(12 + payload.length, 2);
      header.writeUInt16BE(sequence, 6);
      socket.write(Buffer.concat([header, payload]));
    }, 20);
    socket.on('close', () => clearInterval(timer));
  };
  const server = createServer((socket) =>
    socket.on('data', (data) => {
      const [, method, number] = /^([A-Z_]+) rtsp:.*CSeq: (\d+)/s.exec(`${data}`) ?? [];
      if (!method) return;
      const body = method === 'DESCRIBE' ? description : '';
      const lines = ['RTSP/1.0 200 OK', `CSeq: ${number}`, 'Session: 1'];
      if (method === 'SETUP') lines.push('Transport: RTP/AVP/TCP;unicast;interleaved=0-1');
      socket.write([...lines, `Content-Length: ${body.length}`, '', body].join('\r\n'));
      if (method === 'PLAY') play(socket);
    }),
  );
  return listen(server);
}
