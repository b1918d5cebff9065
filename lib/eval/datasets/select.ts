export interface Selection {
  /** Patterns of the names to keep. `*` stands for any text and `?` for one character. */
  only?: string[];
  /** Patterns of the names to leave out. */
  except?: string[];
  /** Keeps every `count`th of the chosen sequences, from the `index`th on, counted from 1. */
  shard?: { index: number; count: number };
}

function expressionOf(pattern: string): RegExp {
  const escaped = pattern.replace(/[.+^${}()|[\]\\]/g, '\\$&');
  return new RegExp(`^${escaped.replace(/\?/g, '.').replace(/\*+/g, '.*')}$`);
}

/** A pattern that matches nothing is refused: a slip there would silently change a figure. */
export function select<T extends { name: string; clip?: string }>(
  all: T[],
  selection: Selection,
): T[] {
  const { only, except = [], shard: { index, count } = { index: 1, count: 1 } } = selection;
  const matching = (pattern: string) => {
    const expression = expressionOf(pattern);
    const matches = all.filter(
      ({ name, clip = name }) => expression.test(name) || expression.test(clip),
    );
    if (matches.length > 0) return matches;
    throw new RangeError(`No sequence matches ${pattern}; their names are like ${all[0].name}`);
  };
  const [kept, barred] = [
    new Set(only?.flatMap(matching) ?? all),
    new Set(except.flatMap(matching)),
  ];
  const chosen = all
    .filter((item) => kept.has(item) && !barred.has(item))
    .filter((_, i) => i % count === index - 1);
  if (chosen.length === 0) throw new RangeError('The selection leaves no sequence');
  return chosen;
}
