import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { onTestFinished, vi } from 'vitest';
import { need } from '../support/shared.js';
import { folder } from './rig.js';

export const patiently = { timeout: 30_000, interval: 20 };

/** A webhook on loopback. `answer` gives each request's status, or nothing to leave it hanging. */
export async function receiver() {
  const hook = { url: '', requests: [], taken: [], answer: (_alert) => 200 };
  const server = createServer(async (request, response) => {
    const alert = await json(request);
    const status = hook.answer(alert);
    hook.requests.push({
      alert,
      headers: request.headers,
      path: request.url,
      at: performance.now(),
    });
    if (status === 200) hook.taken.push(alert);
    if (status) response.writeHead(status, { location: '/elsewhere' }).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  hook.url = `http://127.0.0.1:${server.address().port}/hook`;
  return hook;
}

const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` };

/** Mosquitto on loopback. `start` also subscribes, with Mosquitto's own client. */
export async function broker(context, settings = '') {
  const present = ['mosquitto', 'mosquitto_sub'].every(
    (name) => !spawnSync(name, ['-h'], { env }).error,
  );
  need(context, present, 'mosquitto and mosquitto-clients');
  const probe = createServer();
  await once(probe.listen(0, '127.0.0.1'), 'listening');
  const { port } = probe.address();
  await new Promise((resolve) => probe.close(resolve));
  const root = folder();
  const [config, passwords] = [join(root, 'broker.conf'), join(root, 'passwords')];
  spawnSync('mosquitto_passwd', ['-b', '-c', passwords, 'drone', 'sesame'], { env });
  const lines = [
    `listener ${port} 127.0.0.1`,
    `password_file ${passwords}`,
    `user ${userInfo().username}`,
  ];
  const keeping = ['persistence true', `persistence_location ${root}/`, 'log_type all'];
  writeFileSync(config, [...lines, ...keeping, settings, ''].join('\n'));
  writeFileSync(join(root, 'password'), 'sesame\n');
  let children = [];
  const stop = async () => {
    await Promise.all(children.map((child) => child.kill() && once(child, 'exit')));
    children = [];
  };
  onTestFinished(stop);
  const taken = [];
  async function start() {
    let log = '';
    const server = spawn('mosquitto', ['-c', config], { env });
    server.stderr.on('data', (text) => (log += text));
    children.push(server);
    const logs = (text) =>
      vi.waitFor(() => {
        if (!log.includes(text)) throw new Error(`the broker has not said "${text}": ${log}`);
      }, patiently);
    await logs('running');
    // A lasting session, so that the broker keeps what comes before the subscriber is back.
    const args = `-h 127.0.0.1 -p ${port} -u drone -P sesame -t kestrel/alerts -q 1 -c -i test`;
    const subscriber = spawn('mosquitto_sub', args.split(' '), { env });
    let rest = '';
    subscriber.stdout.setEncoding('utf8').on('data', (text) => {
      const lines = (rest + text).split('\n');
      rest = lines.pop();
      taken.push(...lines.map((line) => JSON.parse(line)));
    });
    children.push(subscriber);
    await logs('Sending SUBACK');
  }
  await start();
  const mqtt = {
    url: `mqtt://127.0.0.1:${port}`,
    username: 'drone',
    passwordFile: join(root, 'password'),
  };
  return { mqtt, taken, start, stop };
}
