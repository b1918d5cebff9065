import { PICTURE_HEADER } from '../protocol.js';

/** Seconds after which a request is given up. */
const TIMEOUT = 5;

const token = new URLSearchParams(location.search).get('token');

/** An address for a link, a picture or a video, none of which can send a header. */
export const withToken = (path: string) => `${path}?token=${encodeURIComponent(token ?? '')}`;

/** The service answered, and said no. Any other failure leaves open whether it acted. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** A `GET`, or with a body, a `POST`. */
export async function request(path: string, body?: object, timeout = TIMEOUT): Promise<Response> {
  const response = await fetch(path, {
    method: body ? 'POST' : 'GET',
    body: body && JSON.stringify(body),
    headers: { authorization: `Bearer ${token}` },
    // Through its cache, a browser lets a request wait for an earlier one to the same address.
    cache: 'no-store',
    signal: AbortSignal.timeout(timeout * 1000),
  });
  if (!response.ok) throw new Refusal(response.status, (await response.json()).error);
  return response;
}

/** A picture, with the fields of its header. */
export async function requestPicture<Label>(
  path: string,
  timeout?: number,
): Promise<Label & { image: ImageBitmap }> {
  const response = await request(path, undefined, timeout);
  const label: Label = JSON.parse(response.headers.get(PICTURE_HEADER) ?? '');
  return { ...label, image: await createImageBitmap(await response.blob()) };
}
