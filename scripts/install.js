// The package's one install script. On a Jetson it compiles the TensorRT addon; elsewhere, nothing.
import { existsSync } from 'node:fs';

const board = new URL('../dist/runtime/gpu/board.js', import.meta.url);

// A fresh clone has no dist/ yet.
if (existsSync(board) && (await import(board)).isJetson()) {
  const { compileAddon } = await import('../dist/runtime/gpu/addon-build.js');
  // Failing here would take away `kestrel doctor` and the CPU back end. Opening the engine says
  // that the addon is missing, so nothing is hidden.
  await compileAddon().catch((error) => {
    console.error(`${error.message}\nMend this, then run \`kestrel build\`.`);
  });
}
