import { defineConfig } from 'vitest/config';

// These take minutes and need the registries, so `npm test` leaves them to .ci/steps/package.sh.
export default defineConfig({
  test: {
    include: ['test/install/*.check.ts'],
    fileParallelism: false,
    testTimeout: 900_000,
    hookTimeout: 900_000,
  },
});
