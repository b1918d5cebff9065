import { invalid, readText } from './files.js';

const NUMBER = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
/** As C libraries, MATLAB, Python, R and spreadsheets write it. */
const NOT_A_NUMBER = /^([+-]?([qs]?nan(\(\w*\))?|1\.#(qnan|snan|ind)0*)|#?n\/?a|null|none|)$/i;
const HEADER = /^x,y,w(idth)?,h(eight)?$/i;
const EMPTY_ROW = /^[\s,;"]*$/;

const UNQUOTED_COMMA = /,(?!\d+")/;

export const DECIMAL_COMMAS =
  'If its commas are decimal marks, separate the numbers with semicolons';

/** A number whose mark may group thousands: a comma in quotes, or a point among decimal commas. */
function doubtfulNumber(line: string, decimalCommas: boolean): string | undefined {
  const pattern = decimalCommas
    ? /(?<![\d.,])[1-9]\d{0,2}\.\d{3}(?!\d)/
    : /(?<="-?)[1-9]\d{0,2},\d{3}(?=")/;
  return pattern.exec(line)?.[0];
}

/** Beside semicolons or inside quotes, a comma is a decimal mark. */
function fieldsOf(line: string): string[] {
  const separator = [/;/, UNQUOTED_COMMA].find((mark) => mark.test(line)) ?? /\s+/;
  const fields = line.split(separator).map((field) => {
    const unquoted = field.trim().replace(/^"(.*)"$/, '$1');
    return unquoted.replace(',', '.');
  });
  while (fields.length > 1 && fields.at(-1) === '') fields.pop();
  return fields;
}

/**
 * Reads a text file of numbers, a row to a line. Blank lines are skipped.
 * `faultOf` may refuse a row by saying what is wrong with it. `header` matches a first line to skip.
 */
export async function readRows(
  path: string,
  faultOf?: (row: number[]) => string | undefined,
  header = HEADER,
): Promise<number[][]> {
  const text = await readText(path);
  const lines = text.split(/\r\n?|\n/);
  lines.length = lines.findLastIndex((line) => !EMPTY_ROW.test(line)) + 1;

  const decimalCommas = lines.some((line) => line.includes(';') && line.includes(','));
  const rows: number[][] = [];
  for (const [index, line] of lines.entries()) {
    const trimmed = line.trim();
    if (trimmed === '' || (index === 0 && /^sep=.$/.test(trimmed))) continue;
    const doubtful = doubtfulNumber(trimmed, decimalCommas);
    if (doubtful) {
      const fix = 'save it with decimal points and no thousands separators';
      throw invalid(path, `line ${index + 1}: ${doubtful} may be a fraction or thousands; ${fix}`);
    }
    const fields = fieldsOf(trimmed);
    if (rows.length === 0 && header.test(fields.join())) continue;
    const row = fields.map((field) => {
      const value = NUMBER.test(field) ? Number(field) : NaN;
      if (Number.isFinite(value) || NOT_A_NUMBER.test(field)) return value;
      const hint = /^\d+\s+-?\d+$/.test(field) ? `. ${DECIMAL_COMMAS}` : '';
      const shown = JSON.stringify(field.slice(0, 40));
      throw invalid(path, `line ${index + 1}: ${shown} is not a number${hint}`);
    });
    const fault = faultOf?.(row);
    if (fault) throw invalid(path, `line ${index + 1}: ${fault}`);
    rows.push(row);
  }
  return rows;
}

/** Refuses a file that does not have one row for each frame. */
export function checkCount(path: string, rows: number, frames: number): void {
  if (rows !== frames) throw invalid(path, `has ${rows} rows, but there are ${frames} frames`);
}
