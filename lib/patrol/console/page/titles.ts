import type { Facts } from '../../evidence/record.js';

/** Such as "Person in Yard". */
export function titleOf({ kind, zone }: Pick<Facts, 'kind' | 'zone'>): string {
  const what =
    { person: 'Person', vehicle: 'Vehicle', other: 'Object' }[kind ?? ''] ?? 'Picked target';
  return zone === undefined ? what : `${what} in ${zone}`;
}
