/** Where secrets stand in URLs and GStreamer pipelines. Each pattern's one group is the secret. */
const SECRETS = [
  // Cameras' passwords are often pasted unescaped, so they may hold `@`, `/`, `?` or `#`.
  /(?<=:\/\/[^\s:/]*:)(\S+|[^/@]+)(?=@)/g,
  /(?<=:\/\/)([^\s:/@]+)(?=@)/g,
  /(?<=:\/\/\S*[?&][^\s=&]+=)([^\s&]+)/g,
  /(?<=(?:pw|pwd|pass|passwd|password|passphrase|token|key) ?= ?(?:\(string\))?)("[^"]*"|'[^']*'|[^\s&]+)/gi,
];

const MASK = '***';

/** Hides the passwords and tokens in a text, and wherever it repeats those of `source`. */
export function redact(text: string, source = ''): string {
  const masked = SECRETS.reduce((rest, pattern) => rest.replace(pattern, MASK), text);
  return SECRETS.flatMap((pattern) => source.match(pattern) ?? [])
    .map((secret) => secret.replace(/^["']|["']$/g, ''))
    .flatMap((secret) => [secret, ...secret.split(/[@/?#]/)])
    .filter((secret) => secret.length > 3)
    .reduce((rest, secret) => rest.replaceAll(secret, MASK), masked);
}
