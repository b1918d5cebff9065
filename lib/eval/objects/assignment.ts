export type Pair = [row: number, column: number];

/**
 * The pairs of rows and columns, each used at most once, whose weights have the largest sum. Pairs of
 * weight 0 are left out. This is the Hungarian method, which adds one row at a time along the
 * cheapest alternating path.
 */
export function bestPairs(weights: readonly (readonly number[])[]): Pair[] {
  const [rows, columns] = [weights.length, weights.at(0)?.length ?? 0];
  if (columns === 0) return [];
  if (rows > columns) {
    const transposed = weights[0].map((_, column) => weights.map((row) => row[column]));
    return bestPairs(transposed).map(([column, row]) => [row, column]);
  }
  // A further column holds the row that is being added.
  const root = columns;
  const rowOf = new Int32Array(columns + 1).fill(-1);
  const [rowPrice, columnPrice] = [new Float64Array(rows), new Float64Array(columns + 1)];
  for (let added = 0; added < rows; added++) {
    const slack = new Float64Array(columns).fill(Infinity);
    const [cameFrom, reached] = [new Int32Array(columns), new Uint8Array(columns + 1)];
    let column = root;
    rowOf[root] = added;
    while (rowOf[column] >= 0) {
      reached[column] = 1;
      const row = rowOf[column];
      let next = -1;
      for (let j = 0; j < columns; j++) {
        if (reached[j]) continue;
        const cost = -weights[row][j] - rowPrice[row] - columnPrice[j];
        if (cost < slack[j]) [slack[j], cameFrom[j]] = [cost, column];
        if (next < 0 || slack[j] < slack[next]) next = j;
      }
      const step = slack[next];
      for (let j = 0; j <= columns; j++) {
        if (reached[j]) {
          rowPrice[rowOf[j]] += step;
          columnPrice[j] -= step;
        } else {
          slack[j] -= step;
        }
      }
      column = next;
    }
    for (; column !== root; column = cameFrom[column]) rowOf[column] = rowOf[cameFrom[column]];
  }
  return [...rowOf.subarray(0, columns)]
    .map((row, column): Pair => [row, column])
    .filter(([row, column]) => row >= 0 && weights[row][column] > 0);
}
