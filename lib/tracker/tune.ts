export const T: Record<string, number> = {
  spread: 0.25, power: 3, gain: 0.4, g0: 0.2, sizeRate: 0.6, s0: 0.2, tRate: 0.05, tMix: 0.3, fade: 2, sigma: 3, pull: 0.4, hood: 1,
  keep: 0.35, jumpCost: 0.2, trust: 0.8, learn: 0.6, usualRate: 0.05,
  fresh: 2, wait: 0.3, close: 0.7, widen: 1, regain: 0.5, regainQ: 0, notice: 0.45, recover: 0.6, probation: 3, rounds: 2, blank: 0,
};
export const trace: { last?: unknown } = {};
