import { randomBytes } from 'node:crypto';
import { readSecret } from '../secret.js';
import type { Alert } from './alert.js';
import { type Channel, withoutPicture } from './channel.js';
import type { MqttSettings } from './settings.js';

/** Publishes each alert as JSON with QoS 1, on a connection of its own: the queue does the retrying. */
export async function openMqtt(settings: MqttSettings): Promise<Channel> {
  const { url, topic, username, passwordFile } = settings;
  const { connect } = await import('mqtt');
  const password = passwordFile && (await readSecret(passwordFile, "broker's password"));

  /** Resolves to false if the broker took the connection, and closed it on this message. */
  function publish(alert: Alert, signal: AbortSignal): Promise<boolean> {
    const clientId = `kestrel${randomBytes(8).toString('hex')}`;
    const client = connect(url, { clientId, username, password, reconnectPeriod: 0 });
    let [accepted, acknowledged] = [false, false];
    return new Promise<boolean>((resolve, reject) => {
      const fail = (error: unknown) =>
        accepted && !signal.aborted ? resolve(false) : reject(error);
      signal.addEventListener('abort', () => fail(signal.reason));
      client
        .on('error', fail)
        .on('close', () => fail(new Error('the broker closed the connection')));
      client.on('connect', () => {
        accepted = true;
        client.publish(topic, JSON.stringify(alert), { qos: 1 }, (error) =>
          error ? fail(error) : resolve((acknowledged = true)),
        );
      });
    }).finally(() => client.end(!acknowledged));
  }

  return async (alert, signal) => {
    if (await publish(alert, signal)) return;
    // MQTT 3.1.1 refuses a message that is too large by closing the connection.
    if (alert.picture && (await publish(withoutPicture(alert), signal))) return;
    throw new Error('the broker closed the connection without acknowledging the alert');
  };
}
