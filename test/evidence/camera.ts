// No import of vitest: a child process uses this too.
export const SIZE = { width: 320, height: 180 };
export const PERSON = { x: 100, y: 60, width: 20, height: 50 };
export const YARD = {
  name: '<img src=x onerror=alert(1)> 院 "x"',
  picture: [
    { x: 0, y: 0.1 },
    { x: 0.6, y: 0.1 },
    { x: 0.6, y: 1 },
    { x: 0, y: 1 },
  ],
};
export const WATCH = {
  zones: [YARD],
  rules: [{ name: '=1+1 <b>', zones: [YARD.name], staySeconds: 0 }],
  lossSeconds: 1,
};

export const person = (id = 0, box = PERSON) => ({
  id,
  kind: 'person',
  box,
  status: 'tracking',
  confidence: 0.9,
});

/** A frame whose grey is ten times its time in seconds. */
export function frameAt(seconds: number) {
  const data = Buffer.alloc(SIZE.width * SIZE.height, Math.round(10 * seconds) % 250);
  data.writeFloatLE(seconds, data.length - 4);
  return { ...SIZE, format: 'gray' as const, data };
}

/** An engine that sees what `scene.objects` holds, and whose trackers stay where they are started. */
export function engineOf(scene: { objects: unknown[] }) {
  const close = async () => {};
  return {
    watch: async () => ({ update: async () => scene.objects, close }),
    async track(_, box) {
      const result = { box, status: 'tracking', confidence: 0.9 };
      return { result, update: async () => result, close };
    },
  };
}
