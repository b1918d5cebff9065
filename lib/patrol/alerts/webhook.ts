import { readSecret } from '../secret.js';
import type { Alert } from './alert.js';
import { type Channel, Rejection, withoutPicture } from './channel.js';
import type { WebhookSettings } from './settings.js';

const TOO_LARGE = 413;

/** Posts each alert as JSON. No error names more of the address than its host. */
export async function openWebhook({ url, tokenFile }: WebhookSettings): Promise<Channel> {
  const address = new URL(url);
  const headers: Record<string, string> = { 'content-type': 'application/json' };
  if (address.username || address.password) {
    const login = decodeURIComponent(`${address.username}:${address.password}`);
    headers.authorization = `Basic ${Buffer.from(login).toString('base64')}`;
    address.username = address.password = '';
  }
  if (tokenFile) {
    const token = await readSecret(tokenFile, "webhook's token");
    if (!/^[\x20-\x7e]+$/.test(token)) {
      throw new RangeError(`the webhook's token in ${tokenFile} must be one line of ASCII`);
    }
    headers.authorization = `Bearer ${token}`;
  }

  return async function send(alert: Alert, signal: AbortSignal): Promise<void> {
    const response = await fetch(address, {
      method: 'POST',
      headers: { ...headers, 'idempotency-key': alert.id },
      body: JSON.stringify(alert),
      // Pictures of people go only where the configuration says.
      redirect: 'manual',
      signal,
    }).catch((error: Error) => {
      throw error.cause ?? error;
    });
    await response.body?.cancel().catch(() => undefined);
    if (response.ok) return;
    if (response.status === TOO_LARGE && alert.picture) return send(withoutPicture(alert), signal);
    const outage = response.status > 500 || response.status === 429;
    throw new (outage ? Error : Rejection)(`${address.host} answered ${response.status}`);
  };
}
