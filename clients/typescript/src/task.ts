import { type Connection, segment } from "./connection.ts";
import { SignoffError } from "./errors.ts";
import { advance, type Call, type Host, hasSucceeded, isWaiting, messageOf } from "./host.ts";
import { exactly } from "./json.ts";
import { milliseconds, unlessAborted } from "./timing.ts";
import type { Finished, LocalTool } from "./tool.ts";
import type {
  Abortable,
  Action,
  Args,
  Body,
  Forecast,
  Operation,
  Question,
  Reply,
  TaskState,
  WaitOptions,
} from "./types.ts";

/** The most characters that the gate hears at once. */
const MOST_HEARD = 500_000;

export interface TaskOptions {
  /** The person for whom the agent works. A token that is made for one actor need not name them. */
  actor?: string;
  goal?: string;
}

/** The rest of an operation's body, under the API's own names. */
type More<O extends Operation, Given extends string> = Omit<Body<O>, Given | "actor" | "goal"> & Abortable;

export interface RunOptions extends Abortable {
  /** The same key again is the same call, in any process. */
  key?: string;
  /** How long to wait for people. By default a call that needs them comes back at once, as `waiting`. */
  waitMs?: number;
}

/** What became of a call of a local tool. */
export type Answer<T> = {
  action: Action;
  /** For the model: what happened, and what to do next. */
  message: string;
} & (
  | { status: "succeeded" /** The tool's own value, or the stored result if it ran earlier. */; value: T }
  | { status: "waiting"; value?: undefined }
  | { status: "unsuccessful"; value?: undefined /** What the tool threw, if it ran just now. */; error?: unknown }
);

async function answerTo<T>(call: Call, { waitMs = 0 }: RunOptions): Promise<Answer<T>> {
  const result = await unlessAborted(advance(call, { waitMs: milliseconds(waitMs, "waitMs") }), call.signal);
  const { action, ran } = result;
  const told = { action, message: messageOf(result) };
  if (isWaiting(action)) return { ...told, status: "waiting" };
  if (!hasSucceeded(result)) return { ...told, status: "unsuccessful", ...ran?.thrown };
  return { ...told, status: "succeeded", value: (ran ? ran.value : action.result) as T };
}

/** The key under which a task gives integrations its connection. */
export const host = Symbol("host");

/** One piece of an agent's work for one actor, such as a conversation. It is stored with its first step. */
export class Task {
  readonly id: string;
  readonly [host]: Host;

  constructor(connection: Connection, id: string, { actor, goal }: TaskOptions) {
    segment(id, "task");
    this.id = id;
    this[host] = { connection, id, about: { actor, goal: goal ? [...goal].slice(0, 2000).join("") : undefined } };
  }

  #send<O extends Operation>(operation: O, { signal, ...members }: Abortable & Record<string, unknown>) {
    const { connection, id, about } = this[host];
    return connection.send(operation, { id, body: { ...about, ...members } as Body<O>, signal });
  }

  async #step<O extends Operation>(
    operation: O,
    { signal, ...given }: Abortable & Record<string, unknown>,
  ): Promise<Reply<O>> {
    const { connection, id, about } = this[host];
    const members = exactly(given);
    const request = { id, body: { ...about, ...members } as Body<O>, signal };
    if (members.key !== undefined && members.key !== null) return connection.send(operation, request);
    const same = "tool" in members ? [members.tool, members.args, members.lease_id ?? null] : members;
    return connection.sendKeyless(operation, request, same);
  }

  /** Call one of the server's tools. It runs if nobody has to be asked, and never waits for a person. */
  call(tool: string, args: Args, options: More<"call", "tool" | "args"> = {}): Promise<Action> {
    return this.#step("call", { ...options, tool, args });
  }

  /** Propose several calls of the server's tools as one request, to run in order. */
  sequence(steps: { tool: string; args: Args }[], options: More<"sequence", "steps"> = {}): Promise<Action> {
    return this.#step("sequence", { ...options, steps });
  }

  /** Call a tool that runs in this process. After `waiting`, make the same call again to go on. */
  async run<A, R>(
    tool: LocalTool<A, R>,
    args: NoInfer<A> | string,
    options: RunOptions = {},
  ): Promise<Answer<Finished<R>>> {
    const { key, signal } = options;
    const call = { host: this[host], tool: tool as LocalTool, args: exactly(args) as Args, given: args, key, signal };
    return answerTo(call, options);
  }

  /** Go on with an action of a local tool, at its newest revision, when its key or its arguments are not at hand. */
  resume<A, R>(
    tool: LocalTool<A, R>,
    action: { id: string } | string,
    options: Omit<RunOptions, "key"> = {},
  ): Promise<Answer<Finished<R>>> {
    const hosting = { action_id: typeof action === "string" ? action : action.id };
    if (!hosting.action_id) return Promise.reject(new SignoffError("invalid_name", "Give the action, or its id."));
    return answerTo({ host: this[host], tool: tool as LocalTool, args: {}, hosting, signal: options.signal }, options);
  }

  /** Say what a call would meet. Nothing is stored, and nobody is told. */
  async check(tool: string, args: Args, options: Abortable = {}): Promise<Forecast> {
    return this.#send("check", { ...options, tool, args: exactly(args) });
  }

  /** Ask again for what expired, went stale, failed or lost its approval. */
  retry(id: string, { signal }: Abortable = {}): Promise<Action> {
    return this[host].connection.send("retry", { id, body: { task_id: this.id }, signal });
  }

  /** Ask the actor a question. The answer authorises nothing. */
  ask(text: string, options: More<"ask", "text"> = {}): Promise<Question> {
    return this.#step("ask", { ...options, text });
  }

  /** Hand a decision to a role. */
  escalate(reason: string, options: More<"escalate", "reason"> = {}): Promise<Question> {
    return this.#step("escalate", { ...options, reason });
  }

  /** Reply to an approver who asked for more. */
  supplyEvidence(id: string, text: string, { signal }: Abortable = {}): Promise<Question> {
    return this[host].connection.send("supply_evidence", { id, body: { task_id: this.id, text }, signal });
  }

  /** Pass on what the user said. Addresses, hosts and numbers in it get the origin `actor`. */
  async heard(text: string, options: Abortable = {}): Promise<void> {
    for (let start = 0; start < text.length; start += MOST_HEARD) {
      await this.#send("heard", { ...options, text: text.slice(start, start + MOST_HEARD) });
    }
  }

  /** Cancel the unsent calls, because the user has sent a new message. */
  async withdraw(options: More<"withdraw", never> = {}): Promise<Action[]> {
    return (await this.#send("withdraw", { ...options })).items;
  }

  /** With `until`, wait for the task's control to be one of those, such as "agent" after a takeover. */
  state({ until, ...options }: { until?: TaskState["control"][] } & WaitOptions = {}): Promise<TaskState> {
    const { connection, id, about } = this[host];
    const request = { id, query: { actor: about.actor, until: until?.join(",") }, signal: options.signal };
    return until ? connection.watch("get_task", request, options) : connection.send("get_task", request);
  }

  /** End a task that is complete. Anything that still waits is cancelled. */
  close(options: Abortable = {}): Promise<TaskState> {
    return this.#send("close_task", { ...options });
  }

  cancel(reason: string, options: Abortable = {}): Promise<TaskState> {
    return this.#send("cancel_task", { ...options, reason });
  }
}
