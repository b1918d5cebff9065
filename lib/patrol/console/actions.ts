import { z } from 'zod';
import { validate } from '../../support/validate.js';
import { boxSchema, pointSchema } from '../../tracker/api/arguments.js';
import { orderSchema } from '../orders.js';
import type { Patrol } from '../patrol.js';

const plainBody = z.strictObject({ order: orderSchema.optional() });
const pickBody = plainBody.extend({
  frame: z.int().min(0),
  target: z.union([boxSchema.strict(), pointSchema.strict()]),
});
const objectBody = plainBody.extend({ object: z.int().min(0) });
const switchBody = plainBody.extend({ on: z.boolean() });
const followBody = plainBody.extend({
  target: z.int().min(1),
  identity: z.int().min(0).optional(),
});

function action<Body, Reply>(
  schema: z.ZodType<Body>,
  act: (patrol: Patrol, body: Body & { by: string }) => Reply,
) {
  return (patrol: Patrol, body: unknown, by: string): Reply =>
    act(patrol, { ...validate('body', schema, body), by });
}

/** What a `POST` to each path does. */
export const ACTIONS = new Map<string, (patrol: Patrol, body: unknown, by: string) => unknown>([
  [
    '/pick',
    action(pickBody, (patrol, { target, ...rest }) => ({ target: patrol.pick(target, rest) })),
  ],
  [
    '/pick-object',
    action(objectBody, (patrol, { object, ...rest }) => ({
      target: patrol.pickObject(object, rest),
    })),
  ],
  ['/unattended', action(switchBody, (patrol, { on, ...rest }) => patrol.setUnattended(on, rest))],
  ['/follow', action(followBody, (patrol, body) => patrol.follow(body))],
  ['/stop', action(plainBody, (patrol, body) => patrol.stop(body))],
  ['/resume', action(plainBody, (patrol, body) => patrol.resume(body))],
]);
