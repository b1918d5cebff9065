import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

/** A folder of `lib` imports only from the tiers after its own. */
const tiers = [
  ['cli'],
  ['fit'],
  ['patrol', 'eval'],
  ['tracker', 'video'],
  ['model'],
  ['graph', 'runtime'],
  ['support'],
];

const oneWayImports = tiers.flatMap((tier, level) =>
  tier.map((folder) => {
    const barred = tiers.slice(0, level + 1).flatMap((t) => t.filter((name) => name !== folder));
    const regex = `^(\\.\\./)+(${[...barred, 'index\\.js'].join('|')})(/|$)`;
    const patterns = [{ regex, message: 'Imports point down the tiers of docs/architecture.md.' }];
    return {
      files: [`lib/${folder}/**`],
      rules: { 'no-restricted-imports': ['error', { patterns }] },
    };
  }),
);

export default defineConfig(
  { ignores: ['dist', 'build*', '.cache', '.venv', 'out'] },
  js.configs.recommended,
  typescript.configs.strict,
  {
    languageOptions: { globals: globals.node },
    rules: { '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_' }] },
  },
  oneWayImports,
);
