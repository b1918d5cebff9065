// Bundles what runs in a browser into dist/pages.
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const CONSOLE = ['console.html', 'console.css', 'console.ts', 'no-token.html', 'no-token.css'];

await build({
  absWorkingDir: fileURLToPath(new URL('..', import.meta.url)),
  entryPoints: CONSOLE.map((name) => `lib/patrol/console/page/${name}`),
  entryNames: '[name]',
  outdir: 'dist/pages',
  loader: { '.html': 'copy' },
  bundle: true,
  format: 'esm',
  target: 'es2022',
});
