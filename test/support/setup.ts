/** The tests run the sources, so the pages that they serve must be as new. */
export async function setup() {
  await import('../../scripts/build-pages.js');
}
