/** One run of the AI SDK behind the gate: a call of `generateText` or `streamText`. */

import type { ModelMessage, Tool, ToolApprovalStatus, ToolExecutionOptions } from "ai";
import type { Connection } from "../connection.ts";
import { hasCode } from "../errors.ts";
import * as hosted from "../host.ts";
import { digest } from "../json.ts";
import { Recent } from "../recent.ts";
import { host, type Task } from "../task.ts";
import { now } from "../timing.ts";
import { type Gating, localTool } from "../tool.ts";
import type { Action, Args } from "../types.ts";
import { execute, isForTheModel, onServer, outputOf, refusalOf, Unsuccessful } from "./calls.ts";
import { isWoken, reasonFor, storedId } from "./history.ts";
import { argumentsOf, inputOf, isSame, readInput, schemaOf } from "./input.ts";
import type { Written } from "./models.ts";

/** A call that the SDK is about to execute. */
export interface Entry {
  id: string;
  name: string;
  /** What the tool gets for the call's arguments. It is never taken from the messages. */
  input?: unknown;
  call?: hosted.Call;
  action?: Action;
  /** What the model is told if the gate did not take it. */
  refusal?: string;
  running?: Promise<unknown>;
}

/** The calls of one response of the model. */
interface Turn {
  id: string;
  written: Written[];
  /** The place of the next call. */
  next: number;
  entries: Entry[];
  /** The actions for which the run will pause. */
  paused: Set<string>;
}

type Asked = { toolName: string; toolCallId: string; input: unknown };

export interface Setup {
  task: Task;
  /** The tools that pass through the gate. */
  gated: Map<string, Tool>;
  isKnown(name: string): boolean;
  gating: Record<string, Gating<never> | undefined>;
  waitMs: number;
  signal?: AbortSignal;
}

export const NOT_PROPOSED = "Not executed. Signoff has no request for this call.";
const heard = new WeakMap<Connection, Recent<true>>();
const newTurn = (written: Written[]): Turn => ({
  id: crypto.randomUUID(),
  written,
  next: 0,
  entries: [],
  paused: new Set(),
});
const notHere = () => {};

export class Run {
  readonly setup: Setup;
  /** What the user has said, until a call needs it. */
  readonly unheard: string[] = [];
  /** What the model is told in place of a result, by the id of its call. */
  readonly notes = new Map<string, string>();
  /** Why the run must fail. The SDK would give a tool's error to the model, and go on. */
  readonly failures: unknown[] = [];
  /** Approved requests that no call in the messages waits for, by the id of the call that is made for each. */
  readonly owed = new Map<string, { call: hosted.Call; action: Action }>();
  /** The turn for which the run had paused. */
  readonly resumed = newTurn([]);
  /** The calls in the model's newest response. */
  #written: Written[] = [];
  /** The SDK gives all the calls of one response the same array of messages. */
  readonly #turns = new WeakMap<ModelMessage[], Turn>();

  constructor(setup: Setup) {
    this.setup = setup;
  }

  /** The model is about to respond. Returns the list for its calls. */
  begin(): Written[] {
    this.#written = [];
    return this.#written;
  }

  /** The keys of a new turn's calls differ from all earlier ones, even if their ids do not. */
  #turnOf(id: string, messages: ModelMessage[]): Turn {
    let turn = this.#turns.get(messages);
    if (!turn && isWoken(id, messages)) return this.resumed;
    if (turn?.written !== this.#written) {
      turn = newTurn(this.#written);
      this.#turns.set(messages, turn);
    }
    return turn;
  }

  async callOf(name: string, id: string, args: Args): Promise<hosted.Call> {
    const { task, gated, gating, signal } = this.setup;
    const own = gated.get(name);
    const schema = own ? await schemaOf(own) : {};
    const description = typeof own?.description === "string" ? own.description : undefined;
    const options = Object.hasOwn(gating, name) ? (gating[name] as Gating<unknown>) : {};
    const tool = localTool({ ...options, name, description, schema, run: notHere });
    const revive = (json: unknown) => (own ? inputOf(own, json) : json);
    return { host: task[host], tool, args, revive, toolCallId: await storedId(id), signal };
  }

  /** Whether the run must pause for it. */
  mustPause(turn: Turn, action: Action): boolean {
    if (!hosted.isWaiting(action)) return false;
    return !hosted.canGoOn(action) || action.earlier.some(({ id }) => turn.paused.has(id));
  }

  /** Have the gate decide. A call is not waited for while an earlier one is ready to run. */
  async decide(turn: Turn, entry: Entry, call: hosted.Call, end: number): Promise<void> {
    const isAnyReady = turn.entries.some(
      ({ action }) => action && hosted.isWaiting(action) && !turn.paused.has(action.id),
    );
    const waitMs = isAnyReady || turn.paused.size ? 0 : Math.max(end - now(), 0);
    entry.action = (await hosted.advance(call, { starts: false, waitMs })).action;
    entry.call = hosted.pinned(call, entry.action);
  }

  /** What is sent again after a restart changes nothing. */
  async #hear(): Promise<void> {
    const { task, signal } = this.setup;
    const { connection } = task[host];
    const sent = heard.get(connection) ?? new Recent<true>();
    heard.set(connection, sent);
    for (const text of this.unheard.splice(0)) {
      const key = await digest([task.id, text]);
      if (!sent.has(key)) await task.heard(text, { signal });
      sent.set(key, true);
    }
  }

  async #placed(turn: Turn, number: number, name: string, id: string, args: Args): Promise<hosted.Call> {
    const call = await this.callOf(name, id, args);
    return { ...call, key: `${turn.id}:${number}:${call.toolCallId}`, hosting: { place: { turn: turn.id, number } } };
  }

  /** Tell the gate of a call that will never run. It would not have taken one that it refuses now either. */
  async #drop(turn: Turn, number: number, name: string, id: string, text = "{}"): Promise<void> {
    await hosted.drop(await this.#placed(turn, number, name, id, text)).catch((error) => {
      if (!hasCode(error, "invalid_tool")) refusalOf(error);
    });
  }

  /** The call's place in its turn. The SDK asks about calls in order, so those that it has passed over are refused. */
  async #take(turn: Turn, id: string): Promise<{ number: number; written?: Written }> {
    const { setup } = this;
    const from = turn.next;
    const found = turn.written.findIndex((each, index) => index >= from && each.toolCallId === id);
    const number = Math.max(found, from);
    turn.next = number + 1;
    for (let place = from; place < number; place++) {
      const { toolName, toolCallId, input, providerExecuted } = turn.written[place] as Written;
      const isOurs = !providerExecuted && (setup.gated.has(toolName) || !setup.isKnown(toolName));
      if (isOurs) await this.#drop(turn, place, toolName, toolCallId, input);
    }
    return { number, written: turn.written[found] };
  }

  async #propose(turn: Turn, name: string, id: string, input: unknown): Promise<Entry> {
    const { setup } = this;
    const entry: Entry = { id, name, input, ...this.owed.get(id) };
    if (this.owed.delete(id)) {
      turn.entries.push(entry);
      return entry;
    }
    const { number, written } = await this.#take(turn, id);
    try {
      await this.#hear();
      const tool = setup.gated.get(name) as Tool;
      const json = readInput(written?.input, tool.execute === onServer);
      const isAsWritten = tool.execute === onServer && json && isSame(JSON.parse(written?.input ?? ""), input);
      const args = isAsWritten ? json : await argumentsOf(tool, input, json);
      await this.decide(turn, entry, await this.#placed(turn, number, name, id, args), now() + setup.waitMs);
    } catch (error) {
      entry.refusal = refusalOf(error);
      await this.#drop(turn, number, name, id, written?.input);
    }
    turn.entries.push(entry);
    return entry;
  }

  /** `own` is what the app's own configuration says of the call. It can only add to what the gate requires. */
  async approval(
    { toolName: name, toolCallId: id, input }: Asked,
    messages: ModelMessage[],
    given: ToolApprovalStatus,
  ): Promise<ToolApprovalStatus> {
    const own = typeof given === "string" ? { type: given } : given;
    const turn = this.#turnOf(id, messages);
    if (turn === this.resumed) {
      const call = turn.entries.find((each) => each.id === id)?.call;
      if (own?.type === "denied" && call) await hosted.drop(call);
      return own;
    }
    if (own?.type === "denied") {
      const { number, written } = await this.#take(turn, id);
      await this.#drop(turn, number, name, id, written?.input);
      return own;
    }
    const { action, refusal } = await this.#propose(turn, name, id, input);
    if (!action) return { type: "denied", reason: refusal };
    if (action.state === "denied" || action.state === "rejected") return { type: "denied", reason: action.message };
    const asks = own?.type === "user-approval" && hosted.isWaiting(action) ? own : undefined;
    if (!asks && !this.mustPause(turn, action)) return own?.type === "approved" ? own : undefined;
    turn.paused.add(action.id);
    return { type: "user-approval", reason: reasonFor(action, asks as { reason?: string } | undefined) };
  }

  /** The gate is enforced here, whatever was or was not asked before. */
  execute(name: string, input: unknown, options: ToolExecutionOptions<unknown>, emit: (item: unknown) => void) {
    const id = options.toolCallId;
    const turn = this.#turns.get(options.messages) ?? this.#turnOf(id, options.messages);
    const { entries } = turn;
    const alike = entries.filter((each) => each.id === id && each.name === name);
    const known = alike.find((each) => each.input === input) ?? alike[0];
    const work = async () => {
      let result: hosted.Result;
      try {
        if (!known && turn === this.resumed) throw new Unsuccessful(NOT_PROPOSED);
        const entry = known ?? (await this.#propose(turn, name, id, input));
        if (!entry.call) throw new Unsuccessful(entry.refusal ?? NOT_PROPOSED);
        if (entry.action?.code === "waits_for_earlier") {
          const before = new Set(entry.action.earlier.map(({ id }) => id));
          await Promise.allSettled(entries.map(({ action, running }) => action && before.has(action.id) && running));
        }
        const tool = this.setup.gated.get(name) as Tool;
        result = await execute(entry.call, { tool, input: entry.input, options, emit });
      } catch (error) {
        if (error instanceof Unsuccessful || options.abortSignal?.aborted) throw error;
        if (isForTheModel(error)) throw new Unsuccessful(refusalOf(error));
        this.failures.push(error);
        throw error;
      }
      const isChanged = hosted.isChanged(result.action);
      if (isChanged || result.action.code === hosted.NOT_RECORDED) this.notes.set(id, hosted.messageOf(result));
      else this.notes.delete(id);
      return outputOf(result, isChanged);
    };
    const running = work();
    if (known) known.running = running;
    return running;
  }
}
