/** Megabytes that the second half of a run may add to the most that its first half used. */
const SLACK = 20;

/** Prints the bytes in use after each tenth of a run, and fails the process if they grow. */
export function judgeMemory(name: string, bytes: number[]): void {
  const readings = bytes.map((each) => Math.round(each / 1e6));
  const flat = Math.max(...readings.slice(5)) <= Math.max(...readings.slice(0, 5)) + SLACK;
  console.log(`${name}, MB after each tenth: ${readings.join(' ')}${flat ? '' : ' GROWS'}`);
  if (!flat) process.exitCode = 1;
}
