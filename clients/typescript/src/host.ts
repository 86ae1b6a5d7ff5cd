/** The host's side of a hosted call. The gate says what comes next: take a reading, run the tool, or nothing. */

import { type Connection, waitForAction } from "./connection.ts";
import { hasCode, SignoffError } from "./errors.ts";
import { asWritten, stringify } from "./json.ts";
import { after, now, sleep, timeLimit, unlessAborted } from "./timing.ts";
import { declaration, invoke, type LocalTool, type Outcome, type Ran, type Revive, read, unstored } from "./tool.ts";
import type { Action, Args, Schemas } from "./types.ts";

type Turn = Schemas["Turn"];

/** Each edit that lands between a reading and its use costs one more. */
const MOST_READINGS = 5;
/** Refusals of a report that another try cannot change. */
const FINAL = ["not_found", "forbidden", "unauthenticated"];
/** The least time that one try of a report is given. */
const REPORT = 5000;
/** How long an outcome is offered to the gate after its caller has gone on. */
const LATER = 3_600_000;
/** How long a call is held by an earlier write that could run, but that nobody has started. */
const GRACE = 5000;
const HELD = "waits_for_earlier";
const UNSENT = ["planning", "needs_input", "awaiting_approval", "approved"];
const OPEN = [...UNSENT, "executing", "outcome_unknown", "needs_recovery"];
/** The code of an action whose tool has run, when the gate has not taken the report. */
export const NOT_RECORDED = "not_recorded";

export interface Host {
  connection: Connection;
  id: string;
  /** A task is stored with its first change, whichever that is. So each request names these. */
  about: { actor?: string; goal?: string };
}

export interface Call {
  host: Host;
  tool: LocalTool;
  /** The tool's, unless the call is its undo. */
  name?: string;
  args: Args;
  /** In place of `given`: what the preview and the reconciler get for their JSON arguments. */
  revive?: Revive;
  /** The arguments before they became JSON values. */
  given?: unknown;
  key?: string;
  toolCallId?: string;
  hosting?: Pick<Schemas["Hosting"], "action_id" | "as_stored" | "place" | "dropped">;
  signal?: AbortSignal;
}

export interface Result {
  action: Action;
  /** What the tool gave, unless the action says more: for a batch, or after a reconciler's answer. */
  ran?: Ran;
}

export const isWaiting = (action: Action): boolean => UNSENT.includes(action.state);

/** Whether it differs from what the model asked for, so that the tool's own answer would mislead it. */
export const isChanged = (action: Action): boolean => action.editors.length + action.dropped.length > 0;

/** Whether it waits only for its host, or for earlier writes that need no person. */
export function canGoOn(action: Action): boolean {
  const isFree = ({ state, code }: Schemas["Earlier"]) =>
    state === "executing" || state === "planning" || (state === "approved" && (code === null || code === HELD));
  if (action.state !== "approved" || action.code === "frozen") return false;
  return action.earlier.every((each) => !OPEN.includes(each.state) || isFree(each));
}

export const pinned = (call: Call, action: Action): Call => ({
  ...call,
  hosting: { ...call.hosting, action_id: action.id },
});

/** Make the call, with whatever readings the gate asks for. With no `run`, it is never started. */
async function turn(call: Call, run?: Run): Promise<Turn & { action: Action }> {
  const { host, tool, key, signal, revive = (args) => asWritten(args, call.given) } = call;
  const hosting: Schemas["Hosting"] = { ...call.hosting, tool: declaration(tool), run: run?.name, nonce: run?.nonce };
  const args = call.args as Record<string, unknown>;
  const body = { ...host.about, tool: call.name ?? tool.name, args, key, tool_call_id: call.toolCallId, hosting };
  for (let count = 0; count < MOST_READINGS; count++) {
    const request = { id: host.id, body, requestId: crypto.randomUUID(), signal, finishes: !!run };
    const answer = await host.connection.send("hosted_call", request);
    if (!answer.read) return answer as Turn & { action: Action };
    hosting.reading = await unlessAborted(read(tool, answer.read, revive), signal);
    if (answer.read.about) hosting.action_id = answer.read.about.fields.action_id;
  }
  throw new SignoffError("plan_changed", "Its arguments kept changing while its facts were read. Nothing ran.");
}

/** Have the call planned and decided, and do not start it. */
export async function propose(call: Call): Promise<Action> {
  return (await turn(call)).action;
}

/** The framework will never run this call. The gate cancels or denies it, and the later writes of its turn learn that. */
export function drop(call: Call): Promise<Action> {
  return propose({ ...call, hosting: { ...call.hosting, dropped: true } });
}

/** One offer to run a call in this process. */
class Run {
  readonly name = crypto.randomUUID();
  readonly nonce = crypto.randomUUID();
  readonly #host: Host;

  constructor(host: Host) {
    this.#host = host;
  }

  #report(outcome: Outcome, signal: AbortSignal): Promise<Action> {
    const { connection, id, about } = this.#host;
    return connection.send("report_run", { id, body: { ...about, run: this.name, outcome }, retryForMs: 0, signal });
  }

  /** Returns the function that stops the heartbeats. A slow one does not hold up the next, or the process's exit. */
  beat(every: number): () => void {
    const ended = new AbortController();
    const send = () => {
      stop = after(every, send, true);
      this.#report({ status: "running" }, ended.signal).catch((error) => {
        if (!ended.signal.aborted) console.warn(`A heartbeat was missed: ${error}`);
      });
    };
    let stop = after(every, send, true);
    return () => {
      stop();
      ended.abort();
    };
  }

  /** Only this process knows the outcome, so it waits for a gate that is away, and then goes on in the background. */
  async record(outcome: Outcome): Promise<Action> {
    try {
      return await this.#insist(outcome, this.#host.connection.recordForMs, false);
    } catch (error) {
      if (!hasCode(error, ...FINAL)) this.recordLater(outcome);
      throw error;
    }
  }

  recordLater(outcome: Outcome, forMs = LATER): void {
    this.#insist({ ...outcome, last: true }, forMs, true).catch((error) => {
      if (!hasCode(error, "not_found")) console.error(`An outcome (${outcome.status}) was not recorded: ${error}`);
    });
  }

  async #insist(given: Outcome, forMs: number, background: boolean): Promise<Action> {
    const end = now() + forMs;
    let outcome = given;
    for (let pause = 100; ; pause = Math.min(pause * 2, 10_000)) {
      const limit = timeLimit(Math.max(end - now(), REPORT));
      try {
        return await this.#report(outcome, limit.signal);
      } catch (error) {
        if (outcome === given && hasCode(error, "too_large", "invalid_request", "invalid_json")) {
          const detail = given.detail?.slice(0, 2000).replace(/\S*$/, ""); // No word, and so no secret, is cut in two.
          outcome = { ...given, detail, ...unstored("The gate's server did not take it.") };
          continue;
        }
        if (hasCode(error, ...FINAL) || now() >= end) throw error;
      } finally {
        limit.end();
      }
      await sleep(Math.min(pause, end - now()), undefined, background);
    }
  }
}

function notRecorded(action: Action, { status, detail, item = 0 }: Outcome): Action {
  const ends: Record<string, string> = {
    applied: "and succeeded",
    error: "and reported an error",
    unknown: "and may have taken effect",
  };
  const which = action.items.length ? ` for item ${item + 1}, and for no later one,` : "";
  const ran = `The tool ran${which} ${ends[status] ?? "with no effect"}${detail ? ` (${detail.slice(0, 2000)})` : ""}.`;
  const message = `${ran} Signoff could not record that yet. Do not repeat the call. Tell the user.`;
  return { ...action, code: NOT_RECORDED, message };
}

const NEVER_STARTED: Outcome = { status: "no_effect", detail: "Its host stopped before the tool started.", last: true };

/** Take the call as far as it goes without waiting. Each sending happens at most once in all processes. */
export async function perform(call: Call): Promise<Result> {
  const run = new Run(call.host);
  let sent = await turn(call, run).catch((error) => {
    // The gate may have consumed the approval, and only this process knows that the tool did not start.
    if (hasCode(error, "server_unreachable", "rate_limited", "invalid_response") || call.signal?.aborted)
      run.recordLater(NEVER_STARTED, LATER / 12);
    throw error;
  });
  let { action } = sent;
  if (!sent.run) return { action };
  const same = { ...pinned(call, action), signal: undefined };
  const isBatch = action.items.length > 0;
  const stop = run.beat(sent.report_within * 250);
  let ran: Ran | undefined;
  try {
    while (sent.run && sent.order) {
      const { item } = sent.order;
      const args = asWritten(sent.run, call.given) as Record<string, unknown>;
      ran = call.signal?.aborted ? { outcome: NEVER_STARTED } : await invoke(call.tool, args, sent.order, call.signal);
      const outcome = { ...ran.outcome, item, last: ran.outcome.last || call.signal?.aborted };
      try {
        action = await run.record(outcome);
      } catch (error) {
        console.error(`The outcome of ${action.id} (${outcome.status}) could not be recorded: ${error}`);
        return { action: notRecorded(action, outcome), ran };
      } finally {
        ran.late?.then((late) => run.recordLater({ ...late.outcome, item }));
      }
      if (outcome.last || !isBatch || action.state !== "executing") break;
      try {
        sent = await turn(same, run);
      } catch {
        run.recordLater({ ...NEVER_STARTED, item: item + 1 });
        return { action: notRecorded(action, outcome), ran };
      }
      action = sent.action;
      if (!sent.order || sent.order.item <= item) break;
    }
  } finally {
    stop();
  }
  if (action.state === "outcome_unknown" && call.tool.reconcile) {
    const checked = await propose(same).catch(() => action); // The check falls due again.
    if (checked.state !== action.state) return { action: checked };
  }
  return isBatch ? { action } : { action, ran };
}

/**
 * Go on until the call ends, or has waited `waitMs` for people. A call that another process runs is waited for.
 * Without `starts`, it stops when the call could run.
 */
export async function advance(first: Call, { starts = true, waitMs = 0 }): Promise<Result> {
  const end = now() + waitMs;
  const { signal } = first;
  const wait = (action: Action, timeoutMs: number) =>
    waitForAction(first.host.connection, action, { timeoutMs, signal });
  let [call, standing, since] = [first, "", 0];
  for (;;) {
    const result = starts ? await perform(call) : { action: await propose(call) };
    const { action } = result;
    if (action.code === NOT_RECORDED || ("ran" in result && result.ran)) return result;
    call = pinned(call, action);
    const seen = stringify([action.id, action.state, action.earlier.map((each) => [each.id, each.state])]);
    const isNews = seen !== standing;
    if (isNews || action.earlier.some((each) => each.state === "executing")) [standing, since] = [seen, now()];

    if (action.state === "superseded" && isNews) continue; // An earlier write ended just now.
    if (canGoOn(action) && !starts) return result;
    if (action.state === "executing" && starts) {
      await wait(action, Infinity);
    } else if (canGoOn(action) && action.code === HELD && now() < since + GRACE) {
      await wait(action, 500);
    } else if (isWaiting(action) && now() < end) {
      // The gate answers at once when it is the host's turn, as it is while a preview is down.
      if (!isNews) await sleep(Math.min(1000, end - now()), signal);
      await wait(action, Math.max(end - now(), 0));
    } else {
      return result;
    }
  }
}

export function hasSucceeded({ action, ran }: Result): boolean {
  return ran ? ran.outcome.status === "applied" : action.state === "succeeded";
}

/** What the model is told. If the arguments were changed it stands in for the result, so it holds all of that. */
export function messageOf({ action, ran }: Result): string {
  const parts = [action.message];
  if (action.code === NOT_RECORDED && action.editors.length) {
    parts.push(`People changed your arguments. It ran with: ${stringify(action.args)}.`);
  }
  const result = ran?.outcome.result ?? action.result;
  if (result !== null && hasSucceeded({ action, ran }) && (isChanged(action) || action.code === NOT_RECORDED)) {
    const text = typeof result === "string" ? result : stringify(result);
    const bare = (words: string) => words.replace(/\s/g, "");
    if (!bare(action.message).includes(bare(text.slice(-100)))) parts.push(`The whole result: ${text}`);
  }
  return parts.join(" ");
}
