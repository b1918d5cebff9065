import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openDataset, score } from '../../lib/eval/index.js';
import { folderWith } from './fixtures.js';

const TRUTH = '10,10,20,20\n12.5,10.5,20,20\nNaN,NaN,NaN,NaN\n16,10,20,20\n18,10,20,20\n';
const RESULT = '10,10,20,20\n14.5,12.5,20,18\n1,1,5,5\nNaN,NaN,NaN,NaN\n18,10,20,20\n';

async function scoreOf(truth, result, options) {
  const root = folderWith({ 'set/a/groundtruth.txt': truth, 'results/a.txt': result });
  const [metrics] = await score(await openDataset(join(root, 'set'), options), [
    join(root, 'results'),
  ]);
  return metrics;
}

const SPELLINGS = [
  'nan',
  'NAN',
  '-nan',
  '-nan(ind)',
  '1.#QNAN',
  '-1.#IND00',
  'NA',
  '#N/A',
  'None',
  '',
];
const VARIANTS = {
  'no change': (text) => text,
  tabs: (text) => text.replaceAll(',', '\t'),
  spaces: (text) => text.replaceAll(',', '  ').replace(/^/gm, ' '),
  'spaces after commas': (text) => text.replaceAll(',', ', '),
  'separators that differ by line': (text) => text.replace('10,10,20,20', '10\t10\t20\t20'),
  'semicolons and decimal commas': (text) => text.replaceAll(',', ';').replaceAll('.', ','),
  CRLF: (text) => text.replaceAll('\n', '\r\n'),
  CR: (text) => text.replaceAll('\n', '\r'),
  'a byte-order mark': (text) => `\uFEFF${text}`,
  'trailing empty rows': (text) => `${text}\n \n,,,\n`,
  'trailing separators': (text) => text.replaceAll('\n', ',\n'),
  'no last line end': (text) => text.trim(),
  'a header': (text) => `x,y,w,h\n${text}`,
  quotes: (text) => text.replace(/[^,\n]+/g, '"$&"'),
  'quotes and decimal commas': (text) => text.replace(/[^,\n]+/g, '"$&"').replaceAll('.', ','),
  'absence as zeros': (text) => text.replaceAll('NaN', '0'),
  'absence as -1': (text) => text.replaceAll('NaN', '-1'),
  "a spreadsheet's separator line": (text) => `sep=,\n${text}`,
  exponents: (text) => text.replaceAll('20', '2.0e+01'),
  'one NaN for a row': (text) => text.replace('NaN,NaN,NaN,NaN', 'NaN'),
  ...Object.fromEntries(
    SPELLINGS.map((nan) => [`NaN as "${nan}"`, (text) => text.replaceAll('NaN', nan)]),
  ),
};

test.for(Object.keys(VARIANTS))('files with %s score the same', async (name) => {
  const { success, precision } = await scoreOf(VARIANTS[name](TRUTH), VARIANTS[name](RESULT));
  // Two perfect frames, one miss, and an overlap of 324/436, which passes 15 thresholds.
  expect(success).toBeCloseTo((20 + 20 + 0 + 15) / 21 / 4, 12);
  expect(precision).toBe(3 / 4);
});

test.for([
  [
    'too few rows',
    RESULT.replace('1,1,5,5\n', ''),
    /results\/a\.txt: has 4 rows, but there are 5 frames/,
  ],
  ['too many rows', `${RESULT}1,1,5,5\n`, /results\/a\.txt: has 6 rows/],
  ['no rows', '', /results\/a\.txt: has 0 rows/],
  ['a word', RESULT.replace('1,1,5,5', '1,1,five,5'), /a\.txt: line 3: "five" is not a number/],
  ['an infinity', RESULT.replace('1,1,5,5', '1,1,1e999,5'), /line 3: "1e999" is not a number/],
  ['five columns', RESULT.replace('1,1,5,5', '3,1,1,5,5'), /line 3: expected 4 numbers.*found 5/],
  [
    'decimal commas and tabs',
    RESULT.replace('1,1,5,5', '1,5\t1,5\t5,5\t5,5'),
    /line 3: .* is not a number.*semicolons/,
  ],
  [
    'commas for both jobs',
    RESULT.replace('1,1,5,5', '1,5,2,25,5,5,7,75'),
    /a\.txt: line 3: .*semicolons/,
  ],
  [
    'a thousands comma',
    RESULT.replace('1,1,5,5', '"1,012",1,5,5'),
    /line 3: 1,012 may be a fraction or/,
  ],
  ['a thousands point', '1;1;2,5;5\n1.012;1;5;5', /line 2: 1\.012 may be a fraction or/],
  ['reset codes', RESULT.replace('1,1,5,5', '2'), /line 3: a code of the reset protocol/],
  ['UTF-16', Buffer.from(RESULT, 'utf16le'), /a\.txt: not UTF-8/],
])('a result with %s is refused', async ([, result, message]) => {
  const refusal = { code: 'DATA_INVALID', message: expect.stringMatching(message) };
  await expect(scoreOf(TRUTH, result)).rejects.toMatchObject(refusal);
});

test('an annotation with no box is refused', async () => {
  await expect(scoreOf('NaN,NaN,NaN,NaN\n', RESULT)).rejects.toThrow(
    /groundtruth\.txt: holds no box/,
  );
});

test('a missing result is named', async () => {
  await expect(scoreOf(TRUTH, RESULT, { protocol: 'vot' })).rejects.toThrow(
    /baseline\/a\/a_001\.txt: no such file/,
  );
});
