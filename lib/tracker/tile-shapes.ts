import type { Network, TileShape } from '../model/index.js';
import { TILE } from './observe/tiles.js';

type Model = Pick<Network, 'config' | 'heads'>;

/** The proposer's tile for a search, which is half as wide again as the model's crops, if it has a proposer. */
export function searchTile({ config, heads }: Model): TileShape | undefined {
  if (!heads.includes('proposer')) return undefined;
  const side = 32 * Math.round((1.5 * config.tracker.patchSize) / 32);
  return { head: 'proposer', side };
}

/** Every graph that runs on tiles, to detect or to search. One may be listed twice. */
export function tileShapes(model: Model): TileShape[] {
  const shapes = [...model.heads.map((head) => ({ head, side: TILE })), searchTile(model)];
  return shapes.filter((shape) => shape !== undefined);
}
