import { inspect } from 'node:util';
import type { z } from 'zod';

/**
 * Checks an argument. A value of the wrong type or with an unknown key is a `TypeError`; any other
 * fault is a `RangeError`. The message gives the argument's name, what was expected and what came.
 */
export function validate<T>(name: string, schema: z.ZodType<T>, value: unknown): T {
  const result = schema.safeParse(value, { reportInput: true });
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const path = [name, ...issue.path.map(String)].join('.');
  if (issue.code === 'unrecognized_keys') {
    throw new TypeError(`${path} has no option ${issue.keys.join(' or ')}`);
  }
  const expected = issue.message.replace(/^[A-Z][a-z ]+: |, received \S+$/g, '');
  const received = inspect(issue.input, { depth: 0, maxArrayLength: 4, maxStringLength: 80 });
  const notFinite = typeof issue.input === 'number' && !Number.isFinite(issue.input);
  const Kind = issue.code === 'invalid_type' && !notFinite ? TypeError : RangeError;
  throw new Kind(`${path}: ${expected}, but received ${received}`);
}
