export type { RuntimeCommand } from './commands.js';
export type { HeldFrame } from './frame.js';
export type { Binding, Program, Tensor } from './program.js';
export { Runtime, type RuntimeOptions } from './runtime.js';
export * from './types.js';
