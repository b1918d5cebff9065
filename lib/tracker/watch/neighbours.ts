import { centreOf, type Box } from '../../support/box.js';

/** Finds the items whose centres lie in a region, without trying them all. */
export function spatialIndex<T>(
  items: readonly T[],
  boxOf: (item: T) => Box,
): (region: Box) => T[] {
  const sorted = items
    .map((item) => ({ item, ...centreOf(boxOf(item)) }))
    .sort((a, b) => a.x - b.x);
  return ({ x, y, width, height }) => {
    let [low, high] = [0, sorted.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (sorted[middle].x < x) low = middle + 1;
      else high = middle;
    }
    const found: T[] = [];
    for (let i = low; i < sorted.length && sorted[i].x <= x + width; i++) {
      if (sorted[i].y >= y && sorted[i].y <= y + height) found.push(sorted[i].item);
    }
    return found;
  };
}

/** A box with a margin on every side. */
export function grown({ x, y, width, height }: Box, across: number, down = across): Box {
  return { x: x - across, y: y - down, width: width + 2 * across, height: height + 2 * down };
}
