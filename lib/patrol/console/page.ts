import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { packageRoot } from '../../support/files.js';

const sha256 = (text: string) => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

/** The console as one document, with the policy that lets it load nothing else. */
export async function loadPage(): Promise<{ html: string; policy: string }> {
  const [markup, style, ...scripts] = await Promise.all(
    ['index.html', 'console.css', 'map.js', 'video.js', 'console.js'].map((name) =>
      readFile(join(packageRoot, 'lib/patrol/console/page', name), 'utf8'),
    ),
  );
  const script = scripts.join('\n');
  return {
    html: markup.replace(
      '<!-- assets -->',
      () => `<style>${style}</style><script type="module">${script}</script>`,
    ),
    policy: [
      "default-src 'none'",
      `script-src ${sha256(script)}`,
      `style-src ${sha256(style)}`,
      "connect-src 'self'",
      'img-src data:',
      "frame-ancestors 'none'",
    ].join('; '),
  };
}
