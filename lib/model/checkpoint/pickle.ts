/** A class or function that a pickle names. It is never looked up. */
export class Named {
  constructor(readonly name: string) {}
}

/** What stands in for calling or instantiating something: nothing is run. */
export class Call {
  /** The attributes that the pickle gave to the result. */
  state: unknown;

  constructor(
    readonly name: string,
    readonly args: unknown[],
  ) {}
}

/** A pointer to data outside the pickle. */
export class Reference {
  constructor(readonly id: unknown) {}
}

/** Some thirty times what a checkpoint of a ResNet-50 with its optimizer takes. */
const MOST_INSTRUCTIONS = 1_000_000;

/** A value of a pickle, in a few words. */
export function describe(value: unknown): string {
  if (value instanceof Named || value instanceof Call) return printable(value.name);
  if (value instanceof Map) return 'a dict';
  if (Array.isArray(value)) return 'a list';
  if (value instanceof Reference) return 'a storage';
  return value === null || value === undefined ? 'nothing' : printable(String(value));
}

function printable(text: string): string {
  return text.slice(0, 120).replace(/[^ -~]/g, '?');
}

/**
 * Reads Python pickles of protocol 2, one after another, as plain data. Dicts become maps, and
 * lists and tuples become arrays.
 */
export class Unpickler {
  /** Every reference met so far. */
  readonly references: Reference[] = [];
  #stack: unknown[] = [];
  /** The stacks that were set aside at each open mark. */
  #outer: unknown[][] = [];
  readonly #memo = new Map<number, unknown>();

  constructor(
    private readonly bytes: Buffer,
    public position = 0,
  ) {}

  next(): unknown {
    [this.#stack, this.#outer] = [[], []];
    this.#memo.clear();
    for (let count = 0; count < MOST_INSTRUCTIONS; count++) {
      const opcode = this.take(1).toString('latin1');
      if (opcode === '.') return this.#pop(1)[0];
      if (!this.#change(opcode)) {
        const value = this.#make(opcode);
        this.#stack.push(value);
      }
    }
    throw new Error('its pickle has more than a million instructions');
  }

  take(length: number): Buffer {
    if (!(length >= 0 && this.position + length <= this.bytes.length)) {
      throw new Error('it is cut short');
    }
    return this.bytes.subarray(this.position, (this.position += length));
  }

  /** The instructions that push a value. */
  #make(opcode: string): unknown {
    switch (opcode) {
      case 'N':
        return null;
      case '\x88':
        return true;
      case '\x89':
        return false;
      case 'K':
        return this.#unsigned(1);
      case 'M':
        return this.#unsigned(2);
      case 'J':
        return this.take(4).readInt32LE();
      case '\x8a':
        return signedInteger(this.take(this.#unsigned(1)));
      case 'G':
        return this.take(8).readDoubleBE();
      case 'X':
        return this.take(this.#unsigned(4)).toString();
      case '}':
        return new Map();
      case ']':
      case ')':
        return [];
      case '\x85':
      case '\x86':
      case '\x87':
        return this.#pop(opcode.charCodeAt(0) - 0x84);
      case 't':
        return this.#popMarked();
      case 'h':
      case 'j':
        return this.#recall(this.#unsigned(opcode === 'h' ? 1 : 4));
      case 'c':
        return new Named(`${this.#line()}.${this.#line()}`);
      case 'R':
      case '\x81':
        return call(this.#pop(2));
      case 'Q':
        this.references.push(new Reference(this.#pop(1)[0]));
        return this.references.at(-1);
      default:
        throw new Error(
          `pickle instruction 0x${opcode.charCodeAt(0).toString(16)} is not supported`,
        );
    }
  }

  /** The instructions that change what is there. False for any other. */
  #change(opcode: string): boolean {
    if (opcode === '\x80') {
      const protocol = this.#unsigned(1);
      if (protocol !== 2) throw new Error(`pickle protocol ${protocol} is not supported, only 2`);
    } else if (opcode === '(') {
      this.#outer.push(this.#stack);
      this.#stack = [];
    } else if (opcode === 'q' || opcode === 'r') {
      this.#memo.set(this.#unsigned(opcode === 'q' ? 1 : 4), this.#stack.at(-1));
    } else if (opcode === 'a' || opcode === 'e') {
      const items = opcode === 'a' ? this.#pop(1) : this.#popMarked();
      const list = this.#stack.at(-1);
      if (Array.isArray(list)) for (const item of items) list.push(item);
    } else if (opcode === 's' || opcode === 'u') {
      const items = opcode === 's' ? this.#pop(2) : this.#popMarked();
      const dict = this.#stack.at(-1);
      for (let i = 0; dict instanceof Map && i < items.length; i += 2)
        dict.set(items[i], items[i + 1]);
    } else if (opcode === 'b') {
      const [state] = this.#pop(1);
      const object = this.#stack.at(-1);
      if (object instanceof Call) object.state = state;
    } else {
      return false;
    }
    return true;
  }

  #unsigned(size: number): number {
    return this.take(size).readUIntLE(0, size);
  }

  #line(): string {
    return this.take(this.bytes.indexOf('\n', this.position) + 1 - this.position)
      .toString()
      .trimEnd();
  }

  #recall(key: number): unknown {
    if (!this.#memo.has(key)) throw damaged();
    return this.#memo.get(key);
  }

  #pop(count: number): unknown[] {
    if (this.#stack.length < count) throw damaged();
    return this.#stack.splice(-count);
  }

  #popMarked(): unknown[] {
    const [items, outer] = [this.#stack, this.#outer.pop()];
    if (!outer) throw damaged();
    this.#stack = outer;
    return items;
  }
}

function damaged(): Error {
  return new Error('its pickle is damaged');
}

function call([callee, args]: unknown[]): unknown {
  if (!Array.isArray(args)) throw damaged();
  const name = describe(callee);
  return name === 'collections.OrderedDict' ? new Map() : new Call(name, args);
}

/** Little-endian two's complement, rounded when it has more than 53 bits. */
function signedInteger(bytes: Buffer): number {
  const unsigned = BigInt(`0x0${Buffer.from(bytes).reverse().toString('hex')}`);
  return Number(BigInt.asIntN(8 * bytes.length, unsigned));
}
