import { unescape } from 'node:querystring';

/** Containers of which ffmpeg learns no length unless it can seek. `concat` hides the real one. */
const UNTIMED = ['mpegts', 'mpeg', 'matroska', 'flv', 'nut', 'h264', 'hevc', 'mjpeg', 'concat'];
const PLAYLIST = /mpegurl|dash|sdp|\.(m3u8?|mpd)$/i;
/** Milliseconds. A camera that serves one client at a time may never answer a second. */
const PATIENCE = 3000;

/** Whether a URL that looks live to ffmpeg is a file, because its server says how long it is. */
export async function statesLength(address: string, container = '', signal: AbortSignal) {
  if (!/^https?:/.test(address) || !UNTIMED.includes(container)) return false;
  const asking = new AbortController();
  const stop = () => asking.abort();
  const timer = setTimeout(stop, PATIENCE);
  signal.addEventListener('abort', stop);
  try {
    const url = new URL(address);
    const headers = new Headers({ 'Accept-Encoding': 'identity' });
    const credentials = Buffer.from(unescape(`${url.username}:${url.password}`));
    if (url.username) headers.set('Authorization', `Basic ${credentials.toString('base64')}`);
    url.username = url.password = '';
    const answer = await fetch(url, { headers, signal: asking.signal });
    const isPlaylist = PLAYLIST.test(`${answer.headers.get('Content-Type')} ${url.pathname}`);
    return answer.ok && answer.headers.has('Content-Length') && !isPlaylist;
  } catch {
    return false;
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', stop);
    stop();
  }
}
