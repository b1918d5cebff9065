import { unescape } from 'node:querystring';

const MASK = '***';

/** A scheme, mistyped or not, and all that follows it. A pasted password may hold any character. */
const URL_LIKE =
  /(?<![\w./-])(?!file:)([a-z][\w+.-]*:\/+|(?:rtsps?|rtmps?|https?|srt|rtp|udp|tcp)(?:[:;]+\/*|\/\/+))((?:.*@)?[^\s'"]*)/gi;
/** The same with the scheme left out. */
const CREDENTIALS = /(?<![^\s'"=])(?!\w+:\/)[^\s:/'"=]+:\S+@[^\s'"]*/g;
const PIPELINE = /\bgst:\s*(\w*)[^]*/;
const HOST = /^(\[[\da-f:.]+\]|[\w.-]*)(:\d+)?(?=:?$|[/?#])/i;
const PROPERTY =
  /(?<=(?:pw|pwd|pass|passwd|password|passphrase|token|key|stream|streamid) ?= ?(?:\(string\))?)("[^"]*"|'[^']*'|[^\s&]+)/gi;
/** Parts of a path such as `live` and `stream`, which messages also use as words. */
const PLAIN_WORD = /^[a-z]{1,7}$/;

/** After `/`, `?` or `#`, an `@` may end a password or lie in a path, so no host is certain. */
function hostOf(rest: string): string {
  if (/[/?#].*@/.test(rest)) return MASK;
  return HOST.exec(rest.slice(rest.lastIndexOf('@') + 1))?.[0] ?? MASK;
}

function shorten(text: string): string {
  return text
    .replace(PIPELINE, 'gst:$1')
    .replace(URL_LIKE, (_, scheme: string, rest: string) => scheme + hostOf(rest))
    .replace(CREDENTIALS, (all) => `${MASK}@${hostOf(all)}`);
}

/** What a program might repeat of a source: passwords, query values and parts of the path. */
function secretsOf(source: string): string[] {
  const urls = Array.from(source.matchAll(URL_LIKE), ([, , rest]) => {
    const at = rest.lastIndexOf('@');
    const password = rest.slice(0, Math.max(at, 0)).replace(/^[^:]*:/, '');
    const [path, query = ''] = rest.slice(at + 1).split('?');
    const parts = path.split(/[/&=;]/).slice(1);
    return [
      password,
      ...password.split(/[@/?#]/),
      ...parts.filter((part) => !PLAIN_WORD.test(part)),
      ...query.split('&').map((pair) => pair.slice(pair.indexOf('=') + 1)),
    ];
  });
  const properties = (source.match(PROPERTY) ?? []).map((value) =>
    value.replace(/^["']|["']$/g, ''),
  );
  return [...urls.flat(), ...properties]
    .flatMap((secret) => [secret, unescape(secret)])
    .filter((secret) => secret.length > 3)
    .sort((a, b) => b.length - a.length);
}

/**
 * Cuts each URL in a text to its scheme and host, and a pipeline to its first element. Hides what
 * else the text repeats of the secrets in `source`.
 */
export function redact(text: string, source = ''): string {
  // Within a text, a space ends a URL. The source's own end is known.
  const shown = shorten(source.replace(/(?<=:\/\/.*)[\s'"]/g, '_'));
  const secrets = secretsOf(source);
  const hide = (part: string) =>
    secrets.reduce((rest, secret) => rest.replaceAll(secret, MASK), shorten(part));
  return source ? text.split(source).map(hide).join(shown) : hide(text);
}
