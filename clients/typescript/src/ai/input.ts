/** A tool's input has two forms: the JSON that people approve, and what its schema makes of that for the tool. */

import { asSchema, isDeepEqualData, type Tool } from "ai";
import { NoEffect, SignoffError } from "../errors.ts";
import { isPlain, parse, stringify } from "../json.ts";

type Json = Record<string, unknown>;

/** Without its defaults if a library fills them in: the arguments then hold them, and one may differ each time. */
export async function schemaOf({ inputSchema }: Tool): Promise<object> {
  const schema = await asSchema(inputSchema).jsonSchema;
  if (!(inputSchema && "~standard" in inputSchema)) return schema;
  const without = (part: unknown, isNames = false): unknown => {
    if (!isPlain(part)) return Array.isArray(part) ? part.map((each) => without(each)) : part;
    const kept = Object.entries(part).filter(([name]) => isNames || name !== "default");
    return Object.fromEntries(kept.map(([name, each]) => [name, without(each, !isNames && name === "properties")]));
  };
  return without(schema) as object;
}

/** What the tool gets for these arguments. */
export async function inputOf(tool: Tool, args: unknown): Promise<unknown> {
  const value = structuredClone(args);
  try {
    const checked = (await asSchema(tool.inputSchema).validate?.(value)) ?? { success: true, value };
    if (checked.success) return checked.value;
    throw checked.error;
  } catch (error) {
    throw new NoEffect(`The tool refuses these arguments: ${error}`);
  }
}

/** Whether they are the same once they have been stored as JSON, as messages are. */
export const isSame = (one: unknown, other: unknown): boolean =>
  isDeepEqualData(one, other) || isDeepEqualData(asJson(one), asJson(other));

function asJson(value: unknown, plain = false): unknown {
  try {
    return parse(stringify(value, { plain }));
  } catch {
    return Number.NaN; // It equals nothing.
  }
}

/** Without the members that the schema has no place for, which a library strips or a transform adds. */
function listed(value: unknown, schema: unknown): unknown {
  if (!isPlain(schema)) return value;
  if (Array.isArray(value)) return value.map((each) => listed(each, schema.items));
  const { properties, additionalProperties } = schema;
  if (!isPlain(value) || !isPlain(properties)) return value;
  const kept = Object.keys(value).filter((name) => additionalProperties !== false || Object.hasOwn(properties, name));
  return Object.fromEntries(kept.map((name) => [name, listed(value[name], properties[name])]));
}

/** The model's JSON. The SDK reads every number as a double, so one that would lose digits is refused. */
export function readInput(text: string | undefined, keepsDigits: boolean): unknown {
  let value: unknown;
  try {
    value = parse(text ?? "");
  } catch {
    return undefined;
  }
  if (keepsDigits) return value;
  JSON.stringify(value, (_, each) => {
    if (typeof each !== "bigint") return each;
    if (Number(each).toLocaleString("en", { useGrouping: false }) === String(each)) return null;
    throw new SignoffError("invalid_arguments", `The tool would get ${each} with lost digits. Write it as a string.`);
  });
  return JSON.parse(text as string);
}

/** What people approve: JSON from which the schema makes this input. It is as near to the input as it can be. */
export async function argumentsOf(tool: Tool, input: unknown, written: unknown = input): Promise<Json> {
  const schema = await asSchema(tool.inputSchema).jsonSchema;
  const withDefaults = isPlain(input) && isPlain(written) ? { ...input, ...written } : written;
  for (const candidate of [input, withDefaults]) {
    const args = asJson(listed(candidate, schema), true);
    if (isPlain(args) && isSame(await inputOf(tool, args).catch(() => undefined), input)) return args;
  }
  const args = parse(stringify(written));
  if (isPlain(args)) return args;
  throw new SignoffError("invalid_arguments", "A tool's input must be an object.");
}
