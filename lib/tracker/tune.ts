export const T: Record<string, number> = { spread: 0.25, power: 3, hood: 0.7, bias: 1, rounds: 2, blank: 0, pq: 1, familiar: 0.8, favour: 2 };
export const trace: { last?: unknown } = {};
