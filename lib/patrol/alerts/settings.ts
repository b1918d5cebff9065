import { z } from 'zod';
import { name } from '../settings.js';

const file = z.string().min(1).optional();

const address = (protocol: RegExp, example: string) =>
  z.url({ protocol, hostname: /./, error: `expected an address such as ${example}` });

const webhook = z.strictObject({
  url: address(/^https?$/, 'https://host/path'),
  tokenFile: file,
});

const mqtt = z.strictObject({
  url: address(/^(mqtt|ws)s?$/, 'mqtts://host:8883'),
  topic: name.regex(/^[^#+]*$/, 'expected a topic with no # or +').default('kestrel/alerts'),
  username: name.optional(),
  passwordFile: file,
});

export const alerts = z.strictObject({
  source: name.optional(),
  groundStation: z.boolean().default(true),
  pictures: z.boolean().default(true),
  webhook: webhook.optional(),
  mqtt: mqtt.optional(),
});

export type WebhookSettings = z.output<typeof webhook>;
export type MqttSettings = z.output<typeof mqtt>;
