/** A local tool: how it is declared, how it is called, and what its end means. */

import { causes, NoEffect, SignoffError, Stale, ToolError } from "./errors.ts";
import { isPlain, parse, stringify } from "./json.ts";
import { milliseconds, timeLimit, unlessAborted } from "./timing.ts";
import type { Schemas } from "./types.ts";

export type Outcome = Schemas["Outcome-Input"];
type Order = Schemas["Order-Output"];

/** The gate removes secrets from an error's text and then shortens it. A cut before that could split a secret. */
const LONGEST_ERROR = 100_000;
const CHECK_TIMEOUT = 60_000;
/** In the names and codes of any library's errors, for a request whose answer never came. */
const UNANSWERED = /Time_?d?out|Abort|Deadline|Connection|Socket|Transport|^ECONN|^EPIPE|^MCP\w*Error$/i;
/** All that a server on MCP's Python SDK says when a tool crashes. */
const CRASHED = /^(Error executing tool [^\s:]+: )*Error executing tool [^\s:]+$/;

export type Money = Schemas["MoneyJson"];
export type Target = Omit<Schemas["TargetJson"], "id"> & { id: string | number | bigint };
/** What a call would do. All but `evidence` must still hold when it runs. */
export type Preview = Omit<Schemas["PreviewJson"], "targets"> & { targets?: Target[] };
export type Effect = NonNullable<Schemas["Declaration"]["effects"]>[number];

/** What a tool, its reconciler and its undo are told of one sending. */
export interface Execution extends Omit<Schemas["ExecutionJson"], "targets"> {
  /** Those that people saw. */
  targets: Target[];
  /** Aborts at the tool's timeout, or when its caller aborts. */
  signal: AbortSignal;
}

/** A reconciler's answer. `not_applied` is proof that it did not happen and now cannot. `not_seen` is no proof. */
export type Finding =
  | { status: "applied"; result?: unknown; operation_id?: string }
  | { status: "not_applied" | "not_seen" | "conflict"; detail?: string };

type Later<T> = T | PromiseLike<T>;

/** What the gate is told of a tool. The policy's entry for its name comes first. */
export interface Gating<A> {
  /** A tool with none needs approval. */
  effects?: Effect | readonly Effect[];
  /** Reads, and changes nothing. */
  preview?(args: A): Later<Preview>;
  /** Asks the provider whether a call with an unknown outcome took effect. */
  reconcile?(args: A, execution: Execution): Later<Finding>;
  /** Reverses a call, once people have asked for that and approved it. */
  undo?(args: A, execution: Execution): unknown;
  /** The list argument whose entries are sent one at a time. */
  batch?: string;
  /** After this, the outcome is unknown until the tool ends. */
  timeoutMs?: number;
  /** Whether an error means that nothing happened, as `NoEffect` does. */
  noEffect?(error: unknown): boolean;
}

export interface LocalTool<A = Record<string, unknown>, R = unknown> extends Gating<A> {
  name: string;
  description?: string;
  /** The JSON Schema of its arguments. */
  schema: object;
  run(args: A, execution: Execution): R;
}

/** A tool's result. An iterator's is the list of its items. */
export type Finished<R> = Awaited<R> extends AsyncIterable<infer T> | Generator<infer T> ? T[] : Awaited<R>;

const KEYS = "name description schema run effects preview reconcile undo batch timeoutMs noEffect".split(" ");

/** Declare a tool that runs in this process. Call it with `task.run`. */
export function localTool<A = Record<string, unknown>, R = unknown>(tool: LocalTool<A, R>): LocalTool<A, R> {
  const invalid = (why: string) => new SignoffError("invalid_tool", `${tool.name}: ${why}`);
  const unknown = Object.keys(tool).find((key) => !KEYS.includes(key));
  if (unknown) throw invalid(`There is no option \`${unknown}\`. The options are: ${KEYS.join(", ")}.`);
  if (typeof tool.run !== "function") throw invalid("Give the function `run`.");
  if (!isPlain(tool.schema)) throw invalid("`schema` is a JSON Schema. With Zod, give z.toJSONSchema(schema).");
  milliseconds(tool.timeoutMs ?? 0, "timeoutMs");
  return tool;
}

/** Some libraries write a missing bound as an infinity, which JSON does not have. */
function portable(part: unknown): unknown {
  if (!isPlain(part)) return Array.isArray(part) ? part.map(portable) : part;
  const kept = Object.entries(part).filter(([, each]) => each !== Infinity && each !== -Infinity);
  return Object.fromEntries(kept.map(([name, each]) => [name, portable(each)]));
}

export function declaration(tool: LocalTool): Schemas["Declaration"] {
  return {
    schema: portable(tool.schema) as Record<string, unknown>,
    description: tool.description,
    effects: [tool.effects ?? []].flat().sort(),
    previews: !!tool.preview,
    batch: tool.batch,
    undoes: !!tool.undo,
    reconciles: tool.reconcile ? [tool.name] : [],
  };
}

/** What a tool gave or threw, and how the gate is to record it. */
export interface Ran {
  outcome: Outcome;
  value?: unknown;
  thrown?: { error: unknown };
  /** After a timeout: the tool's own end. */
  late?: Promise<Ran>;
}

export function isIterator(value: unknown): value is AsyncIterable<unknown> | Iterable<unknown> {
  return (
    typeof value === "object" &&
    !!value &&
    (Symbol.asyncIterator in value || (Symbol.iterator in value && "next" in value))
  );
}

/** Thrown for an iterator that failed after it had done some of its work. */
export class Unfinished extends Error {}

/** An iterator does its work as it is read, which must be before the outcome is recorded. */
export async function drain(items: AsyncIterable<unknown> | Iterable<unknown>, take: (item: unknown) => void) {
  let hasBegun = false;
  try {
    for await (const item of items) {
      hasBegun = true;
      take(item);
    }
  } catch (cause) {
    throw hasBegun ? new Unfinished("", { cause }) : cause;
  }
}

export type Revive = (args: unknown) => unknown;
type Args = Record<string, unknown>;

/** Call the tool or its undo once. It never throws. */
export async function invoke(tool: LocalTool, args: Args, order: Order, caller?: AbortSignal) {
  const limit = timeLimit(tool.timeoutMs ?? Infinity, caller);
  const running = (async (): Promise<Ran> => {
    try {
      const execution = { ...order.fields, signal: limit.signal };
      const value = await (order.tool === tool.name || !tool.undo
        ? tool.run(args, execution)
        : tool.undo(args, execution));
      if (!isIterator(value)) return returned(value, tool);
      const items: unknown[] = [];
      await drain(value, (item) => items.push(item));
      return returned(items, tool);
    } catch (error) {
      const ran = threw(error, tool);
      if (ran.outcome.status === "unknown" && caller?.aborted) ran.outcome.cause = "interrupted";
      return ran;
    }
  })();
  return unlessAborted(running, limit.late)
    .catch((error): Ran => ({ outcome: { status: "unknown", cause: "timeout", detail: told(error) }, late: running }))
    .finally(limit.end);
}

function returned(value: unknown, tool: LocalTool): Ran {
  if (value instanceof NoEffect || value instanceof Stale || value instanceof ToolError) return threw(value, tool);
  const stored = storable(value);
  if (isPlain(value) && value.isError === true && Array.isArray(value.content)) {
    const detail = value.content.flatMap((part) => part?.text ?? []).join("\n"); // An MCP tool's own error.
    return { value, outcome: { status: CRASHED.test(detail) ? "unknown" : "error", ...stored, detail } };
  }
  return { value, outcome: { status: "applied", ...stored } };
}

function threw(caught: unknown, tool: LocalTool): Ran {
  const error = caught instanceof Unfinished ? caught.cause : caught;
  const ended = (status: Outcome["status"]): Ran => ({ thrown: { error }, outcome: { status, detail: told(error) } });
  if (error instanceof ToolError) {
    const names = causes(error).flatMap((each) => [each.name, each.constructor.name, String(each.code)]);
    return ended(names.some((name) => UNANSWERED.test(name)) ? "unknown" : "error");
  }
  if (caught instanceof Unfinished) return ended("unknown");
  if (error instanceof Stale) return ended("stale");
  try {
    return ended(error instanceof NoEffect || tool.noEffect?.(error) === true ? "no_effect" : "unknown");
  } catch {
    return ended("unknown");
  }
}

/** Anything that user code has thrown, in words. */
function told(error: unknown): string {
  try {
    const isOurs = error instanceof NoEffect || error instanceof Stale || error instanceof ToolError;
    return (isOurs ? error.message : isPlain(error) ? stringify(error) : String(error)).slice(0, LONGEST_ERROR);
  } catch {
    return "An error that has no text.";
  }
}

/** The model still gets such a result, so any value that it writes later may have come from there. */
export const unstored = (why: string): Partial<Outcome> => ({
  result: `[A result that could not be stored. ${why}]`,
  met: { "*": "content" },
});

/** A tool that returned has succeeded, even if what it returned cannot be stored. */
function storable(result: unknown): Partial<Outcome> {
  try {
    return { result: parse(stringify(result, { loose: true })) };
  } catch (error) {
    return unstored(told(error));
  }
}

/** Answer the gate's question with the tool's preview or reconciler. */
export async function read(
  tool: LocalTool,
  asked: Schemas["Reading-Output"],
  revive: Revive,
): Promise<Schemas["Reading-Input"]> {
  const args = async () =>
    (await revive(structuredClone({ ...(asked.about ?? asked).defaults, ...asked.args }))) as Args;
  if (asked.about) return { ...asked, found: await reconcile(tool, args, asked.about) };
  try {
    if (asked.reader || !tool.preview) throw new ToolError("A TypeScript host has no readers.");
    const preview = await tool.preview(await args());
    if (typeof preview?.summary !== "string") throw new TypeError("A preview must return an object with a `summary`.");
    return { ...asked, value: parse(stringify(preview, { exact: true })) };
  } catch (error) {
    return { ...asked, value: told(error), status: error instanceof Stale ? "stale" : "failed" };
  }
}

async function reconcile(tool: LocalTool, args: () => Promise<Args>, about: Order): Promise<Outcome> {
  const { signal, end } = timeLimit(Math.max(CHECK_TIMEOUT, tool.timeoutMs ?? 0));
  try {
    const asking = Promise.resolve(tool.reconcile?.(await args(), { ...about.fields, signal }));
    const found = await unlessAborted(asking, signal);
    switch (found?.status) {
      case "applied":
        return { status: "applied", ...storable(found.result), operation_id: found.operation_id?.toString() };
      case "not_applied":
        return { status: "no_effect", detail: String(found.detail ?? "") };
      case "not_seen":
      case "conflict":
        return { status: "unknown", detail: String(found.detail ?? ""), cause: found.status };
      default:
        return { status: "unknown", detail: "A reconciler's `status` is applied, not_applied, not_seen or conflict." };
    }
  } catch (error) {
    return { status: "unknown", detail: told(error) };
  } finally {
    end();
  }
}
