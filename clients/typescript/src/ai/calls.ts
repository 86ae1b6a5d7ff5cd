/** One call of an AI SDK tool, as a hosted call. */

import type { JSONValue, Tool, ToolExecutionOptions } from "ai";
import { hasCode, NoEffect, SignoffError } from "../errors.ts";
import { advance, type Call, drop, hasSucceeded, isWaiting, messageOf, pinned, type Result } from "../host.ts";
import { drain, type Execution } from "../tool.ts";
import type { Action } from "../types.ts";
import { inputOf, isSame } from "./input.ts";

/** Refusals of this one call, which the model is told. Any other, such as an outage, fails the run. */
const FOR_THE_MODEL = ["key_conflict", "forbidden", "invalid_name", "invalid_arguments", "too_large", "plan_changed"];
const EXECUTION = Symbol("execution");
/** The SDK cannot pause a call that it has started. So one that cannot run after all gets this long. */
const PATIENCE = 3000;

/** What the model is told of a call that did not succeed. The SDK makes a `tool-error` of it. */
export class Unsuccessful extends Error {
  override name = "Unsuccessful";
  /** Missing if the gate did not take the call. */
  readonly action: Action | undefined;

  constructor(message: string, action?: Action, cause?: unknown) {
    super(message, { cause });
    this.action = action;
  }

  override toString(): string {
    return this.message;
  }
}

export const isForTheModel = (error: unknown): error is SignoffError => hasCode(error, ...FOR_THE_MODEL);

/** What the model is told of a refusal. Any other error is thrown again. */
export function refusalOf(error: unknown): string {
  if (isForTheModel(error)) return `Not executed. ${error.message}`;
  throw error;
}

/** Inside a gated tool: its call's `Execution`, from the second argument of `execute`. */
export function executionOf(options: object): Execution {
  if (EXECUTION in options) return options[EXECUTION] as Execution;
  throw new SignoffError("not_executing", "Only a tool that runs behind the gate has an execution.");
}

interface Storage {
  run<T>(store: true, work: () => T): T;
  getStore(): true | undefined;
}
type Runtime = { process?: { getBuiltinModule?(id: string): { AsyncLocalStorage: new () => Storage } | undefined } };
const hooks = (globalThis as Runtime).process?.getBuiltinModule?.("node:async_hooks");
const running = hooks && new hooks.AsyncLocalStorage();

/** An agent that runs inside a tool has its prompt from another model, and not from the user. */
export const isInsideTool = (): boolean => !!running?.getStore();

/** The `execute` of the server's own tools. */
export function onServer(): never {
  throw new NoEffect("Only the gate's server runs this tool, and it no longer has it.");
}

export interface Execute {
  tool: Tool;
  input: unknown;
  options: ToolExecutionOptions<unknown>;
  /** Takes each result of a tool that streams. */
  emit(item: unknown): void;
}

/** Run the call if the gate says so, with the approved arguments. */
export async function execute(call: Call, { tool, input, options, emit }: Execute): Promise<Result> {
  async function run(approved: unknown, execution: Execution) {
    const given = isSame(approved, call.args) ? input : await inputOf(tool, approved);
    const abortSignal = call.tool.timeoutMs === undefined ? options.abortSignal : execution.signal;
    const more = { ...options, abortSignal, [EXECUTION]: execution };
    const value = tool.execute?.(given, more);
    if (typeof value?.[Symbol.asyncIterator] !== "function") return value;
    let last: unknown;
    await drain(value, (item) => {
      last = item;
      emit(item);
    });
    return last;
  }

  const inside: typeof run = (...given) => (running ? running.run(true, () => run(...given)) : run(...given));
  const own = { ...call, tool: { ...call.tool, run: inside }, signal: options.abortSignal };
  let result = await advance(own, {});
  if (result.action.code === "recheck_unavailable") result = await advance(own, { waitMs: PATIENCE });
  if (!isWaiting(result.action)) return result;
  const { action } = result;
  const dropped = await drop(pinned(own, action));
  if (dropped.state !== "cancelled") return advance(pinned(own, dropped), {});
  const before = action.earlier.filter(({ state }) => state !== "succeeded").map(({ tool }) => tool);
  const why = before.length
    ? `An earlier call of this turn (${before.join(", ")}) has not succeeded.`
    : "It had to wait, and the run could no longer pause.";
  const message = `Not executed, and withdrawn. ${why} Make the call again only if it is still right.`;
  return { action: { ...dropped, message } };
}

/** The SDK cannot write a bigint, so its digits become a string. */
export const forTheSdk = (value: unknown): JSONValue =>
  JSON.parse(JSON.stringify(value, (_, each) => (typeof each === "bigint" ? String(each) : each)) ?? "null");

/** The tool's own value or error where that says all, and otherwise what the gate says. */
export function outputOf(result: Result, isChanged: boolean): unknown {
  const { action, ran } = result;
  if (hasSucceeded(result)) return ran ? ran.value : forTheSdk(action.result);
  const isOwnError = ran && ["failed", "errored"].includes(action.state);
  if (isOwnError && !isChanged && ran.thrown) throw ran.thrown.error;
  if (isOwnError && !isChanged && ran.value !== undefined) return ran.value;
  throw new Unsuccessful(messageOf(result), action, ran?.thrown?.error);
}

/** Give the SDK a tool's results as they come, and the recorded one last. */
export async function* streamed(work: (emit: (item: unknown) => void) => Promise<unknown>): AsyncGenerator<unknown> {
  const queue: unknown[] = [];
  let [wake, isDone] = [() => {}, false];
  const ended = work((item) => {
    queue.push(item);
    wake();
  });
  const end = () => {
    isDone = true;
    wake();
  };
  ended.then(end, end);
  let last: { item: unknown } | undefined;
  while (queue.length || !isDone) {
    if (queue.length) {
      last = { item: queue.shift() };
      yield last.item;
    } else {
      await new Promise<void>((resolve) => {
        wake = resolve;
      });
    }
  }
  const value = await ended;
  if (!last || last.item !== value) yield value;
}
