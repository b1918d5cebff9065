import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { json } from 'node:stream/consumers';
import { KestrelError, messageOf } from '../../support/errors.js';
import type { Patrol } from '../patrol.js';
import { ACTIONS } from './actions.js';
import { limitConnections } from './connections.js';
import { LiveView } from './live.js';
import { loadPage, type Page } from './page.js';
import { PICTURE_HEADER } from './protocol.js';

export interface ConsoleOptions {
  /** Default: loopback. */
  host?: string;
  /** Default: any free port. */
  port?: number;
  /** At least 16 characters. Default: a new random one. */
  token?: string;
}

export interface OperatorConsole {
  /** The address to open, with the token in it. */
  url: string;
  close(): Promise<void>;
}

const MOST_BODY_BYTES = 4096;
const tokenForm = /^[\x21-\x7e]{16,256}$/;

const digest = (text: string) => createHash('sha256').update(text).digest();

function reply(response: ServerResponse, status: number, body: unknown): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}

function replyWithPage(response: ServerResponse, status: number, { html, policy }: Page): void {
  const headers = { 'content-type': 'text/html; charset=utf-8', 'content-security-policy': policy };
  response.writeHead(status, headers).end(html);
}

function statusOf(error: unknown): number {
  if (error instanceof KestrelError) return 409;
  return [SyntaxError, TypeError, RangeError].some((Kind) => error instanceof Kind) ? 400 : 500;
}

/** Serves the operator's console. Every request needs the token. */
export async function serveConsole(
  patrol: Patrol,
  options: ConsoleOptions = {},
): Promise<OperatorConsole> {
  const { host = '127.0.0.1', port = 0, token = randomBytes(18).toString('base64url') } = options;
  if (!tokenForm.test(token)) {
    throw new RangeError("the console's token must be 16 to 256 ASCII characters, with no spaces");
  }
  const page = await loadPage('console.html', 'console.css', 'console.js');
  const noTokenPage = await loadPage('no-token.html', 'no-token.css');

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    response.setHeader('cache-control', 'no-store').setHeader('referrer-policy', 'no-referrer');
    const { pathname, searchParams } = new URL(request.url ?? '', 'http://console');
    const given =
      request.headers.authorization?.replace(/^Bearer /, '') ?? searchParams.get('token');
    if (!timingSafeEqual(digest(given ?? ''), digest(token))) {
      if (request.headers.accept?.includes('text/html'))
        return replyWithPage(response, 401, noTokenPage);
      return reply(response, 401, {
        error: 'this needs the token: open the address that the service gave',
      });
    }
    trust(request.socket);
    const action = request.method === 'POST' && ACTIONS.get(pathname);
    if (action) {
      if (!(Number(request.headers['content-length']) <= MOST_BODY_BYTES)) {
        return reply(response, 413, {
          error: `expected a content-length of at most ${MOST_BODY_BYTES}`,
        });
      }
      const by = `console ${request.socket.remoteAddress}`;
      return reply(response, 200, action(patrol, await json(request), by) ?? {});
    }
    switch (`${request.method} ${pathname}`) {
      case 'GET /':
        return replyWithPage(response, 200, page);
      case 'GET /state':
        return reply(response, 200, live.state);
      case 'GET /picture': {
        const gone = new AbortController();
        response.on('close', () => gone.abort());
        const { jpeg, label } = await live.next(Number(searchParams.get('has')), gone.signal);
        response.setHeader(PICTURE_HEADER, JSON.stringify(label));
        return void response.setHeader('content-type', 'image/jpeg').end(jpeg);
      }
      default:
        return reply(response, 404, { error: 'there is no such request' });
    }
  }

  const server = createServer((request, response) => {
    serve(request, response).catch((error) =>
      reply(response, statusOf(error), { error: messageOf(error) }),
    );
  });
  const trust = limitConnections(server);
  await once(server.listen(port, host), 'listening').catch((error: unknown) => {
    throw new Error(`cannot serve the console: ${messageOf(error)}`, { cause: error });
  });
  const live = new LiveView(patrol);
  const address = `${isIPv6(host) ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;
  return {
    url: `http://${address}/?token=${encodeURIComponent(token)}`,
    close() {
      live.close();
      return new Promise((resolve) => server.close(() => resolve()).closeAllConnections());
    },
  };
}
