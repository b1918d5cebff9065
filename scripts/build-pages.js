// Bundles what runs in a browser into dist/pages.
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const CONSOLE = 'lib/patrol/console/page';
const SCRIPTED = [`${CONSOLE}/console`, `${CONSOLE}/review`, 'lib/cli/picker/page/picker'];

await build({
  absWorkingDir: fileURLToPath(new URL('..', import.meta.url)),
  entryPoints: [
    ...[...SCRIPTED, `${CONSOLE}/no-token`].flatMap((page) => [`${page}.html`, `${page}.css`]),
    ...SCRIPTED.map((page) => `${page}.ts`),
  ],
  entryNames: '[name]',
  outdir: 'dist/pages',
  loader: { '.html': 'copy' },
  bundle: true,
  format: 'esm',
  target: 'es2022',
});
