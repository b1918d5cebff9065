export const DAYS = ['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'] as const;

/** Times are `HH:MM`. Hours that pass midnight belong to the day on which they begin. */
export interface Hours {
  from: string;
  to: string;
  days?: readonly (typeof DAYS)[number][];
}

/** `day` counts from Monday, and `time` is `HH:MM`. */
export interface LocalTime {
  day: number;
  time: string;
}

/** Without a time zone, the computer's. */
export function localTimeIn(timeZone?: string): (date: Date) => LocalTime {
  const format = new Intl.DateTimeFormat('en-GB', {
    timeZone,
    weekday: 'short',
    hour: '2-digit',
    minute: '2-digit',
    hourCycle: 'h23',
  });
  return (date) => {
    const { weekday, hour, minute } = Object.fromEntries(
      format.formatToParts(date).map(({ type, value }) => [type, value]),
    );
    const day = DAYS.findIndex((each) => each === weekday.toLowerCase());
    return { day, time: `${hour}:${minute}` };
  };
}

export function isTimeZone(name: string): boolean {
  try {
    return Boolean(localTimeIn(name));
  } catch {
    return false;
  }
}

export function isWithin({ from, to, days = DAYS }: Hours, { day, time }: LocalTime): boolean {
  const [today, yesterday] = [day, (day + 6) % 7].map((each) => days.includes(DAYS[each]));
  if (from < to) return today && time >= from && time < to;
  return (today && time >= from) || (yesterday && time < to);
}
