/**
 * Solves a symmetric, positive definite system of `size` equations. Each row of `system` ends with
 * its right-hand side, and is overwritten.
 */
export function solve(system: Float64Array, size: number): Float64Array {
  const width = size + 1;
  for (let pivot = 0; pivot < size; pivot++) {
    for (let row = 0; row < size; row++) {
      if (row === pivot) continue;
      const factor = system[row * width + pivot] / system[pivot * width + pivot];
      for (let i = pivot; i < width; i++)
        system[row * width + i] -= factor * system[pivot * width + i];
    }
  }
  const unknowns = new Float64Array(size);
  for (let i = 0; i < size; i++) unknowns[i] = system[i * width + size] / system[i * width + i];
  return unknowns;
}
