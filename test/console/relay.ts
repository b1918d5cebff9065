import { once } from 'node:events';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

export interface Passing {
  path: string;
  body: string;
}

/** Runs before a request or a reply is passed on. It may wait, or throw to cut the connection. */
type Hook = (passing: Passing) => unknown;

/** A radio link between the browser and the console, with the faults that a test sets. */
export async function relayTo(port: string) {
  const link = {
    port: 0,
    /** The console's. */
    to: port,
    onRequest: undefined as Hook | undefined,
    onReply: undefined as Hook | undefined,
    /** The orders that the console has answered. */
    orders: [] as Passing[],
  };
  const server = createServer(async (incoming, outgoing) => {
    try {
      const { url: path = '', method, headers } = incoming;
      const body = await buffer(incoming);
      const passing = { path, body: body.toString() };
      await link.onRequest?.(passing);
      const options = { host: '127.0.0.1', port: link.to, path, method, headers, agent: false };
      const [reply] = await once(request(options).end(body), 'response');
      const content = await buffer(reply);
      if (method === 'POST') link.orders.push(passing);
      await link.onReply?.(passing);
      outgoing.writeHead(reply.statusCode, reply.headers).end(content);
    } catch {
      outgoing.destroy();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  link.port = (server.address() as AddressInfo).port;
  onTestFinished(() => server.close().closeAllConnections());
  return link;
}

/** Something to wait for, until the test opens it. */
export function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { opened, open };
}
