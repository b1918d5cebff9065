import type { Evidence } from '../evidence/evidence.js';
import type { Patrol } from '../patrol.js';
import { ACTIONS } from './actions.js';
import {
  listen,
  type Listening,
  type ListenOptions,
  notFound,
  readBody,
  reply,
  replyWithPage,
  replyWithPicture,
  type Site,
} from './http.js';
import { LiveView } from './live.js';
import { loadPage } from './page.js';
import { reviewOf } from './review.js';

export interface ConsoleOptions extends ListenOptions {
  /** Adds the review of past incidents and flights. */
  evidence?: Evidence;
}

export type OperatorConsole = Listening;

const MOST_BODY_BYTES = 4096;

/** Serves the operator's console. Every request needs the token. */
export async function serveConsole(
  patrol: Patrol,
  options: ConsoleOptions = {},
): Promise<OperatorConsole> {
  const page = await loadPage('console.html', 'console.css', 'console.js');
  const noTokenPage = await loadPage('no-token.html', 'no-token.css');
  const review = options.evidence && {
    page: await loadPage('review.html', 'review.css', 'review.js'),
    serve: reviewOf(options.evidence),
  };

  const serve: Site['serve'] = async (request, response, url) => {
    const { pathname, searchParams } = url;
    const action = request.method === 'POST' && ACTIONS.get(pathname);
    if (action) {
      const by = `console ${request.socket.remoteAddress}`;
      return reply(response, action(patrol, await readBody(request, MOST_BODY_BYTES), by) ?? {});
    }
    switch (`${request.method} ${pathname}`) {
      case 'GET /':
        return replyWithPage(response, page);
      case 'GET /state':
        return reply(response, live.state);
      case 'GET /picture': {
        const gone = new AbortController();
        response.on('close', () => gone.abort());
        const { jpeg, label } = await live.next(Number(searchParams.get('has')), gone.signal);
        return replyWithPicture(response, jpeg, label);
      }
      default:
        if (!review || request.method !== 'GET') throw notFound();
        if (pathname === '/review') return replyWithPage(response, review.page);
        return review.serve(request, response, url);
    }
  };

  const { url, close } = await listen({ name: 'the console', noTokenPage, serve }, options);
  const live = new LiveView(patrol, review !== undefined);
  return {
    url,
    close() {
      live.close();
      return close();
    },
  };
}
