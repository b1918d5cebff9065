import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { json } from 'node:stream/consumers';
import { KestrelError, messageOf } from '../../support/errors.js';
import { limitConnections } from './connections.js';
import type { Page } from './page.js';
import { PICTURE_HEADER } from './protocol.js';

export interface ListenOptions {
  /** Default: loopback. */
  host?: string;
  /** Default: any free port. */
  port?: number;
  /** At least 16 characters. Default: a new random one. */
  token?: string;
}

export interface Listening {
  /** The address to open, with the token in it. */
  url: string;
  close(): Promise<void>;
}

export interface Site {
  /** For messages. */
  name: string;
  /** What a browser is shown without the token. */
  noTokenPage?: Page;
  /** Answers a request that has the token. */
  serve(request: IncomingMessage, response: ServerResponse, url: URL): Promise<void>;
}

export class HttpError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export const notFound = (what = 'request') => new HttpError(404, `there is no such ${what}`);

const tokenForm = /^[\x21-\x7e]{16,256}$/;

const digest = (text: string) => createHash('sha256').update(text).digest();

export function reply(response: ServerResponse, body: unknown, status = 200): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}

export function replyWithPage(
  response: ServerResponse,
  { html, policy }: Page,
  status = 200,
): void {
  const headers = { 'content-type': 'text/html; charset=utf-8', 'content-security-policy': policy };
  response.writeHead(status, headers).end(html);
}

export function replyWithPicture(response: ServerResponse, jpeg: Buffer, label: object): void {
  response.setHeader(PICTURE_HEADER, JSON.stringify(label));
  response.setHeader('content-type', 'image/jpeg').end(jpeg);
}

export function readBody(request: IncomingMessage, mostBytes: number): Promise<unknown> {
  if (Number(request.headers['content-length']) <= mostBytes) return json(request);
  throw new HttpError(413, `expected a content-length of at most ${mostBytes}`);
}

function statusOf(error: unknown): number {
  if (error instanceof HttpError) return error.status;
  if (error instanceof KestrelError) return 409;
  return [SyntaxError, TypeError, RangeError].some((Kind) => error instanceof Kind) ? 400 : 500;
}

/** Serves a site of which every request needs the token. */
export async function listen(site: Site, options: ListenOptions = {}): Promise<Listening> {
  const { host = '127.0.0.1', port = 0, token = randomBytes(18).toString('base64url') } = options;
  if (!tokenForm.test(token)) {
    throw new RangeError(`${site.name}'s token must be 16 to 256 ASCII characters, with no spaces`);
  }

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    response.setHeader('cache-control', 'no-store').setHeader('referrer-policy', 'no-referrer');
    response.setHeader('x-content-type-options', 'nosniff');
    const url = new URL(request.url ?? '', 'http://kestrel');
    const given =
      request.headers.authorization?.replace(/^Bearer /, '') ?? url.searchParams.get('token');
    if (timingSafeEqual(digest(given ?? ''), digest(token))) {
      trust(request.socket);
      return site.serve(request, response, url);
    }
    if (site.noTokenPage && request.headers.accept?.includes('text/html')) {
      return replyWithPage(response, site.noTokenPage, 401);
    }
    throw new HttpError(401, 'this needs the token: open the whole address that Kestrel gave');
  }

  const server = createServer((request, response) => {
    serve(request, response).catch((error) => {
      if (response.headersSent) response.destroy();
      else reply(response, { error: messageOf(error) }, statusOf(error));
    });
  });
  const trust = limitConnections(server);
  await once(server.listen(port, host), 'listening').catch((error: unknown) => {
    throw new Error(`cannot serve ${site.name}: ${messageOf(error)}`, { cause: error });
  });
  const address = `${isIPv6(host) ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;
  return {
    url: `http://${address}/?token=${encodeURIComponent(token)}`,
    close: () => new Promise((resolve) => server.close(() => resolve()).closeAllConnections()),
  };
}
