import { hostname } from 'node:os';
import { join } from 'node:path';
import { markedJpeg } from '../evidence/marks.js';
import type { Patrol } from '../patrol.js';
import type { Incident, IncidentChange } from '../state.js';
import { troubleWith } from '../trouble.js';
import type { View } from '../view.js';
import { alertOf } from './alert.js';
import { openMqtt } from './mqtt.js';
import { AlertQueue } from './queue.js';
import { AlertStore } from './store.js';
import { openWebhook } from './webhook.js';

export interface AlertOptions {
  /** Where alerts wait until they are delivered. */
  folder: string;
  /** Told when a receiver or the disk begins to fail. */
  say?: (line: string) => void;
}

/** An alert goes without its picture, if that cannot be made. */
async function pictureOf(view: View): Promise<string | undefined> {
  try {
    return (await markedJpeg(view)).toString('base64');
  } catch {
    return undefined;
  }
}

/** Sends an alert for each incident to the webhook and the broker of the patrol's configuration. */
export async function deliverAlerts(
  patrol: Patrol,
  { folder, say = () => undefined }: AlertOptions,
): Promise<{ close(): Promise<void> }> {
  const { source = hostname(), pictures, webhook, mqtt } = patrol.config.alerts;
  const receivers = [
    ...(webhook ? [{ name: 'webhook', channel: await openWebhook(webhook) }] : []),
    ...(mqtt ? [{ name: 'broker', channel: await openMqtt(mqtt) }] : []),
  ];
  const queues = await Promise.all(
    receivers.map(({ name, channel }) => {
      const storing = troubleWith(`keep the ${name}'s alerts on disk`, patrol, say);
      const sending = troubleWith(`send alerts to the ${name}`, patrol, say);
      return AlertQueue.open(new AlertStore(join(folder, name), storing), channel, sending);
    }),
  );

  let adding = Promise.resolve();
  function onIncident(change: IncidentChange, incident: Incident, view?: View): void {
    if (change !== 'opened' || queues.length === 0) return;
    const alert = alertOf(incident, source, view?.shot.frame);
    adding = adding.then(async () => {
      const picture = pictures && view ? await pictureOf(view) : undefined;
      for (const queue of queues) queue.add({ ...alert, picture });
    });
  }
  patrol.on('incident', onIncident);
  return {
    async close() {
      patrol.off('incident', onIncident);
      await adding;
      await Promise.all(queues.map((queue) => queue.close()));
    },
  };
}
