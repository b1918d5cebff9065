import type { IncidentRecord } from '../../../evidence/record.js';
import type { IncidentDetails } from '../../protocol.js';
import { create } from '../create.js';
import { withToken } from '../requests.js';
import { titleOf } from '../titles.js';
import { row } from './listing.js';
import { columns, facts, gallery, heading, mapOf, note } from './parts.js';
import { dateOf, lengthOf } from './words.js';

const lasted = ({ opened, seen, closed }: IncidentRecord) =>
  closed ? lengthOf(seen.uptime - opened.uptime) : 'still open';

export function incidentRow(record: IncidentRecord): HTMLElement {
  const { id, rule, pickedBy, opened, followed, pictures } = record;
  const src = withToken(`incidents/${id}/thumbnail.jpg`);
  const detail = [rule ?? `by ${pickedBy}`, lasted(record), followed && 'followed']
    .filter(Boolean)
    .join(' · ');
  const picture = pictures.length > 0 && create('img', { loading: 'lazy', src, alt: '' });
  return row(`incidents/${id}`, [titleOf(record), dateOf(opened.time), detail], picture);
}

function videoNote({ video, videoCut, closed }: IncidentRecord): string {
  if (!video) return closed ? 'No video was recorded.' : 'No video has been saved yet.';
  const lead = video.lead > 0 ? ` The incident opens at ${lengthOf(video.lead)}.` : '';
  const end = videoCut
    ? ` It ends early because ${videoCut}.`
    : closed
      ? ''
      : ' Reload the page for the rest.';
  return `${lengthOf(video.seconds)} of video.${lead}${end}`;
}

export function incidentDetails(record: IncidentDetails): HTMLElement[] {
  const { id, run, rule, pickedBy, zone, opened, place, followed, why, video, pictures, paths } =
    record;
  const base = `incidents/${id}`;
  const poster = pictures.length > 0 && { poster: withToken(`${base}/${pictures[0].file}`) };
  const src = withToken(`${base}/video.mp4`);
  return [
    heading(titleOf(record), `${base}.zip`),
    columns(
      [
        video &&
          create('video', {
            src,
            controls: true,
            playsInline: true,
            preload: 'metadata',
            ...poster,
          }),
        note(videoNote(record)),
        gallery(
          pictures.map(({ file, time }) => ({
            path: `${base}/${file}`,
            caption: `${time.slice(11, 19)} UTC`,
          })),
        ),
      ],
      [
        facts({
          Opened: dateOf(opened.time),
          'Seen for': lasted(record),
          Rule: rule,
          'Picked by': pickedBy,
          Followed: followed ? 'yes' : 'no',
          'Last place': place && `${place.latitude.toFixed(6)}, ${place.longitude.toFixed(6)}`,
          Closed: why,
          Flight:
            run === undefined
              ? undefined
              : create('a', { href: `#flights/${run}` }, `Flight ${run}`),
          Id: id,
        }),
        mapOf(paths, zone),
      ],
    ),
  ];
}
