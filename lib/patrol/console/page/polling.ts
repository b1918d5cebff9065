import type { ConsoleState, PictureLabel } from '../protocol.js';
import { now, sleep } from './clock.js';
import { Refusal, request, requestPicture } from './requests.js';

/** What the page knows of the service. */
export interface Contact {
  state?: ConsoleState;
  /** When the state was asked for, by the page's clock. It is no older than that. */
  asked: number;
  /** Why the last request for it failed. */
  failure?: 'token' | 'connection';
}

export interface ReceivedPicture extends PictureLabel {
  image: ImageBitmap;
  /** The earliest time at which it can have been taken, by the page's clock. */
  exposed: number;
}

/** Seconds between requests for the state, and after a failure. */
const PAUSE = 0.2;

/** A hidden tab asks for nothing: a browser has six connections to a host, and Stop needs one. */
async function whileVisible(step: () => Promise<void>): Promise<never> {
  for (;;) await (document.hidden ? sleep(PAUSE) : step());
}

/** Keeps the returned object up to date. */
export function pollState(onChange: () => void): Contact {
  const contact: Contact = { asked: now() };
  void whileVisible(async () => {
    const asked = now();
    try {
      contact.state = await (await request('state')).json();
      contact.asked = asked;
      contact.failure = undefined;
    } catch (error) {
      contact.failure = error instanceof Refusal && error.status === 401 ? 'token' : 'connection';
    }
    onChange();
    await sleep(asked + PAUSE - now());
  });
  return contact;
}

/** Needs no agreement between the clocks: all the time in transit counts towards a picture's age. */
export function pollPictures(onPicture: (picture: ReceivedPicture) => void): void {
  let has = 0;
  void whileVisible(async () => {
    const asked = now();
    try {
      const picture = await requestPicture<PictureLabel>(`picture?has=${has}`);
      has = picture.serial;
      onPicture({ ...picture, exposed: asked + picture.waited - picture.age });
    } catch {
      // The picture's growing age shows that something is wrong, and the state shows what.
      await sleep(PAUSE);
    }
  });
}
