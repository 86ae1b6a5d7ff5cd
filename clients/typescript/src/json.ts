/** JSON in which integers keep their digits, and no value is changed in silence. */

import { SignoffError } from "./errors.ts";

const DEEPEST = 100;
/** More than any request may hold. It stops a small value that refers to its parts many times over. */
const MOST_VALUES = 2 ** 23;

/** An integer beyond `Number.MAX_SAFE_INTEGER` becomes a bigint. */
export function parse(text: string): unknown {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  const mark = crypto.randomUUID();
  let inString = false;
  const marked = text.replace(/\\.|"|-?\d[\d.eE+-]*/g, (token) => {
    if (token === '"') inString = !inString;
    const isLong = !inString && /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token));
    return isLong ? `"${mark}${token}"` : token;
  });
  return JSON.parse(marked, (_, value) =>
    typeof value === "string" && value.startsWith(mark) ? BigInt(value.slice(mark.length)) : value,
  );
}

export function isPlain(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/**
 * A bigint is written with all its digits, and a member that is `undefined` is left out.
 *
 * `plain` refuses a class's instance, whose private fields JSON would drop. `exact` is for what people approve: it also
 * refuses a number that may have lost digits. `loose` is for a result, of which as much as possible is kept.
 */
export function stringify(root: unknown, { exact = false, plain = false, loose = false, sorted = false } = {}): string {
  const path: (string | number)[] = [];
  let count = 0;

  function refuse(what: string, advice = ""): never {
    const where = path.length ? ` at ${JSON.stringify(path.join(".").slice(0, 200))}` : "";
    throw new SignoffError("invalid_arguments", `${what}${where} cannot be written as JSON.${advice}`);
  }

  function inside(key: string | number, value: unknown): string {
    path.push(key);
    const text = write(value);
    path.pop();
    return text;
  }

  function write(value: unknown): string {
    if (++count > MOST_VALUES || path.length > DEEPEST) {
      throw new SignoffError("too_large", "The value is too large, is nested too deeply, or contains itself.");
    }
    if (value === null || typeof value === "string" || typeof value === "boolean") return JSON.stringify(value);
    if (typeof value === "bigint") return String(value);
    if (loose) {
      if (value instanceof Map || value instanceof Set) return write([...value]);
      if (value instanceof Error) return write(String(value));
      if (typeof value !== "object" && !Number.isFinite(value)) return "null";
    }
    if (typeof value === "number") {
      if (!Number.isFinite(value)) refuse(String(value));
      if (Math.abs(value) <= Number.MAX_SAFE_INTEGER) return String(value);
      if (exact && Math.abs(value) < 1e21) {
        refuse(`The number ${value}`, " It may have lost digits: give a bigint or a string.");
      }
      return value.toExponential(); // The server reads this as a float, which claims no exact digits.
    }
    if (typeof value !== "object") refuse(value === undefined ? "undefined" : `A ${typeof value}`);
    if (Array.isArray(value)) return `[${Array.from(value, (each, index) => inside(index, each))}]`;
    if (value instanceof Date && Number.isNaN(value.getTime())) refuse("An invalid Date");
    if ("toJSON" in value && typeof value.toJSON === "function" && !ArrayBuffer.isView(value)) {
      return inside("toJSON()", value.toJSON());
    }
    if (Object.prototype.toString.call(value) !== "[object Object]" || ((exact || plain) && !isPlain(value))) {
      refuse(`A value of type ${value.constructor?.name}`);
    }
    const members = Object.entries(value).filter(([, each]) => each !== undefined);
    if (sorted) members.sort(([one], [other]) => (one < other ? -1 : 1));
    return `{${members.map(([key, each]) => `${JSON.stringify(key)}:${inside(key, each)}`)}}`;
  }

  return write(root);
}

/** A copy as JSON values. It throws if that would differ in meaning. */
export function exactly<T>(value: T): T {
  return value === undefined ? value : (parse(stringify(value, { exact: true })) as T);
}

/** The approved values, with what JSON loses of the given ones: the order of keys, bigints and dates. */
export function asWritten(approved: unknown, given: unknown): unknown {
  if (isPlain(approved) && isPlain(given)) {
    const names = Object.keys({ ...given, ...approved }).filter((name) => Object.hasOwn(approved, name));
    return Object.fromEntries(names.map((name) => [name, asWritten(approved[name], given[name])]));
  }
  if (Array.isArray(approved) && Array.isArray(given)) {
    if (approved.length === given.length) return approved.map((each, index) => asWritten(each, given[index]));
    // One item of a batch, or a list that people have narrowed.
    const text = (item: unknown) => stringify(item, { sorted: true });
    const items = new Map(given.map((each) => [text(each), each]));
    return approved.map((each) => asWritten(each, items.get(text(each)) ?? given[0]));
  }
  if (typeof given === "bigint" && Number.isInteger(approved)) return BigInt(approved as number);
  if (given instanceof Date && typeof approved === "string" && /^\d{4}-.*T.*(Z|[+-]\d\d:\d\d)$/.test(approved)) {
    return Number.isNaN(Date.parse(approved)) ? approved : new Date(approved);
  }
  const toJSON = (given as { toJSON?: unknown } | null | undefined)?.toJSON;
  return typeof toJSON === "function" && toJSON.call(given) === approved ? given : approved;
}

export async function digest(value: unknown): Promise<string> {
  const text = new TextEncoder().encode(stringify(value, { sorted: true }));
  const bytes = new Uint8Array(await crypto.subtle.digest("SHA-256", text));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
