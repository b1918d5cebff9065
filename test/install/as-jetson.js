// Preloaded with --import, it shows a process the release file of a JetPack 5 board.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

const { readFileSync } = fs;
fs.readFileSync = (path, ...rest) =>
  path === '/etc/nv_tegra_release'
    ? '# R35 (release), REVISION: 4.1, GCID: 1, BOARD: t186ref, EABI: aarch64\n'
    : readFileSync(path, ...rest);
syncBuiltinESMExports();
