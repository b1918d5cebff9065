import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { packageRoot } from '../../support/files.js';

/** One document, with the policy that lets it load nothing else. */
export interface Page {
  html: string;
  policy: string;
}

const HEAD = `<meta charset="utf-8" />
<meta name="viewport" content="width=device-width, initial-scale=1" />
<link rel="icon" href="data:," />`;

const sha256 = (text: string) => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

/** Joins files that `scripts/build-pages.js` has built. */
export async function loadPage(markup: string, style: string, script?: string): Promise<Page> {
  const read = (name: string) => readFile(join(packageRoot, 'dist/pages', name), 'utf8');
  const [html, css, js] = await Promise.all([read(markup), read(style), script && read(script)]);
  const assets = `${HEAD}<style>${css}</style>${js ? `<script type="module">${js}</script>` : ''}`;
  return {
    html: html.replace('<!-- assets -->', () => assets),
    policy: [
      "default-src 'none'",
      `script-src ${js ? sha256(js) : "'none'"}`,
      `style-src ${sha256(css)}`,
      "connect-src 'self'",
      "form-action 'self'",
      "img-src 'self' data:",
      "media-src 'self'",
      "frame-ancestors 'none'",
    ].join('; '),
  };
}
