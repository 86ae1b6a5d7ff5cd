/** The start of a run: what has become of the calls in its history, by the gate's record and not by the messages. */

import type { ModelMessage, Tool, ToolResultPart } from "ai";
import { type Connection, waitForAction } from "../connection.ts";
import { hasCode, SignoffError } from "../errors.ts";
import * as hosted from "../host.ts";
import { stringify } from "../json.ts";
import { Recent } from "../recent.ts";
import { host } from "../task.ts";
import { now } from "../timing.ts";
import type { Action } from "../types.ts";
import { onServer, refusalOf } from "./calls.ts";
import { actionIdOf, type Called, type Changes, callsIn, lastTurnOf, rewritten, storedId } from "./history.ts";
import { argumentsOf, inputOf, isSame } from "./input.ts";
import type { Entry, Run } from "./run.ts";

type Output = ToolResultPart["output"];
type Refine = (input: unknown) => unknown;

const NO_RESULT: Output = {
  type: "error-text",
  value: "No result: the conversation went on without it. Check whether it had an effect before you repeat it.",
};
const RAN_LATER: Output = { type: "text", value: "It had to wait. The later call is this one, and has its result." };
const STILL_RUNNING = "It is still running, and its outcome is not known yet. Do not repeat it. Tell the user.";
const NOT_RUN = ["denied", "rejected", "expired", "cancelled", "revoked", "stale"];
/** How long a call that is running in another process is given to end. */
const PATIENCE = 5000;

/** The calls whose results in the messages say all, so that they need not be looked up for each run. */
const plain = new WeakMap<Connection, Recent<true>>();

const callIdFor = (action: Action) => `signoff_${action.id}`;

/** Whether it may outlive its call: the user has confirmed it for staff to decide, or has taken it up after their no. */
const isUsersOwn = ({ seats, confirmer, link }: Action) =>
  link === "reconsider" || (seats.includes("actor") && !confirmer);

/**
 * For a run with nothing new for the model: note the requests that the conversation has passed and that can now run.
 * Returns whether one still waits.
 */
async function collect(run: Run): Promise<boolean> {
  const { task, gated, signal } = run.setup;
  let waits = false;
  for (const state of ["planning", "awaiting_approval", "approved"]) {
    for (const found of await task[host].connection.list("list_actions", { query: { task: task.id, state }, signal })) {
      const execute = gated.get(found.tool)?.execute;
      if (!execute || execute === onServer || found.sequence_id || !(found.link || isUsersOwn(found))) continue;
      const call = hosted.pinned(await run.callOf(found.tool, callIdFor(found), found.args), found);
      const action = await hosted.propose(call); // A correction needs its preview.
      if (hosted.canGoOn(action)) run.owed.set(callIdFor(action), { call, action });
      else waits ||= hosted.isWaiting(action);
    }
  }
  return waits;
}

/** The call's action at its newest revision. What the messages name counts only if it is this task's and this call's. */
async function find(run: Run, { part, request, earlier, recurs }: Called): Promise<Action | undefined> {
  const { task, signal } = run.setup;
  const { connection, about } = task[host];
  const [id, callId] = [actionIdOf(request), await storedId(part.toolCallId)];
  if (!id) {
    const body = { ...about, tool: part.toolName, tool_call_id: callId, answered: earlier };
    return recurs ? undefined : (await connection.send("earlier_call", { id: task.id, body, signal })).items[0];
  }
  try {
    let action = await connection.send("get_action", { id, signal });
    if (action.task_id !== task.id || action.tool !== part.toolName || !action.key?.endsWith(`:${callId}`)) return;
    while (action.state === "superseded" && action.next_id) {
      action = await connection.send("get_action", { id: action.next_id, signal });
    }
    return action;
  } catch (error) {
    if (!hasCode(error, "not_found", "forbidden")) throw error;
  }
}

function outputFor(action: Action): Output {
  if (action.state === "executing") return { type: "error-text", value: STILL_RUNNING };
  const message = hosted.messageOf({ action });
  if (action.state !== "succeeded") return { type: "error-text", value: message };
  if (hosted.isChanged(action)) return { type: "text", value: message };
  return { type: "text", value: typeof action.result === "string" ? action.result : stringify(action.result) };
}

/** For a call that the messages refuse. The app's own words stand if that is what has ended it. */
function refusal(action: Action | undefined, own: Output): Output {
  if (!action || action.code === "refused_by_host") return own;
  return NOT_RUN.includes(action.state) ? { type: "execution-denied", reason: action.message } : outputFor(action);
}

/** The call will not be resumed. Returns its action once it can no longer be sent. */
async function withdraw(run: Run, { part }: Called, found: Action): Promise<Action> {
  const { task, signal } = run.setup;
  const call = hosted.pinned(await run.callOf(part.toolName, part.toolCallId, {}), found);
  const action = hosted.isWaiting(found) ? await hosted.drop(call) : found;
  if (action.state !== "executing") return action;
  return waitForAction(task[host].connection, action, { timeoutMs: PATIENCE, signal });
}

/** The result that the model is to see for a call that will not run now, if that is not the one in the messages. */
async function settled(run: Run, call: Called, ids: Set<string>): Promise<Output | undefined> {
  const { result, request, response } = call;
  const { connection } = run.setup.task[host];
  const known = plain.get(connection) ?? new Recent<true>();
  plain.set(connection, known);
  const id = actionIdOf(request);
  const isRefused = response?.approved === false;
  if (result && (!id || (known.has(id) && !isRefused))) return;
  const found = await find(run, call);
  if (!found) return result ? undefined : NO_RESULT;
  if (!result && ids.has(callIdFor(found))) return RAN_LATER;
  const action = !isRefused && hosted.isWaiting(found) && isUsersOwn(found) ? found : await withdraw(run, call, found);
  if (!result) return outputFor(action);
  if (isRefused) return refusal(action, result.output);
  if (hosted.isChanged(action)) return outputFor(action); // A UI's messages hold only the tool's own value.
  if (id && action.done) known.set(id, true);
}

/** Put a call that has an approval response to the gate again, with the arguments that the messages hold. */
async function wake(run: Run, call: Called, end: number, refine: Refine | undefined): Promise<Entry> {
  const { part, request } = call;
  const entry: Entry = { id: part.toolCallId, name: part.toolName };
  const found = await find(run, call);
  if (!found?.key) return entry;
  try {
    const tool = run.setup.gated.get(part.toolName) as Tool;
    const args = await argumentsOf(tool, part.input, request?.inputSchemaInput);
    const again = { ...(await run.callOf(part.toolName, part.toolCallId, args)), key: found.key };
    if (tool.execute === onServer) {
      // The server runs it whatever the messages hold, and they may have lost digits.
      await run.decide(run.resumed, entry, hosted.pinned(again, found), end);
      return entry;
    }
    entry.input = await inputOf(tool, args).catch(() => undefined);
    if (refine && entry.input && !isSame(entry.input, part.input)) entry.input = await refine(entry.input);
    if (!isSame(entry.input, part.input)) throw new SignoffError("key_conflict", "Its arguments have changed.");
    // The SDK refuses an input that its schema does not make again: a stored Date, or one with a random default.
    if (request && !refine) [part.input, request.inputSchemaInput] = [entry.input, args];
    await run.decide(run.resumed, entry, again, end);
  } catch (error) {
    const refused = refusalOf(error);
    const { state, message } = await withdraw(run, call, found);
    entry.refusal = NOT_RUN.includes(state)
      ? refused
      : `It had been sent already, with its first arguments. ${message}`;
  }
  return entry;
}

/** The messages for the SDK, and whether a call still waits for people. */
export async function start(run: Run, given: ModelMessage[], isFromUser: boolean, refined: object = {}) {
  // The app's own messages are not changed.
  const messages = given.map((message) =>
    message.role === "assistant" && Array.isArray(message.content)
      ? { ...message, content: message.content.map((part) => ({ ...part })) }
      : message,
  );
  const { task, gated, waitMs, signal } = run.setup;
  const hasSpoken = messages.findLast(({ role }) => role !== "system")?.role === "user";
  if (isFromUser && hasSpoken) {
    // A UI's messages no longer hold the calls that were left behind. What the user has confirmed goes on.
    await task.withdraw({ confirmed: false, signal });
  }
  const changes: Changes = { results: new Map(), held: new Set(), woken: new Set() };
  const [lastTurn, end] = [lastTurnOf(messages), now() + waitMs];
  const calls = callsIn(messages);
  const ids = new Set(calls.map(({ part }) => part.toolCallId));
  const isOpen = ({ at, result }: Called) => at >= lastTurn && !result;

  const last = messages.at(-1);
  const lastParts = new Set<unknown>(last?.role === "tool" ? last.content : []);
  for (const call of calls.filter((each) => !isOpen(each))) {
    const isOurs = gated.has(call.part.toolName) || actionIdOf(call.request);
    const output = isOurs ? await settled(run, call, ids) : !call.result && NO_RESULT;
    if (output) changes.results.set(call, output);
    // The SDK would act again on a response whose result is not beside it.
    if (isOurs && !lastParts.has(call.result)) changes.held.add(call);
  }
  for (const call of calls.filter(isOpen)) {
    const { part, request, response } = call;
    if (!gated.has(part.toolName) || !request) {
      if (response) changes.woken.add(call);
      else if (request) changes.held.add(call);
      else if (gated.has(part.toolName)) changes.results.set(call, (await settled(run, call, ids)) as Output);
    } else if (!response) {
      changes.held.add(call);
      run.resumed.paused.add((await find(run, call))?.id ?? "");
    } else if (!response.approved) {
      const found = await find(run, call);
      const action = found && (await withdraw(run, call, found));
      const output = refusal(action, { type: "execution-denied", reason: response.reason });
      if (output.type === "execution-denied") {
        // The SDK is to write the result, so that it reaches the app's messages.
        changes.woken.add({ ...call, response: { ...response, reason: output.reason } });
      } else {
        changes.results.set(call, output);
        changes.held.add(call);
      }
    } else {
      const entry = await wake(run, call, end, new Map<string, Refine>(Object.entries(refined)).get(part.toolName));
      const waits = entry.action && run.mustPause(run.resumed, entry.action);
      if (waits && entry.action) run.resumed.paused.add(entry.action.id);
      else run.resumed.entries.push(entry);
      changes[waits ? "held" : "woken"].add(call);
    }
  }
  const isIdle = isFromUser && last?.role === "assistant" && !calls.some(isOpen);
  const waits = isIdle && (await collect(run)) && !run.owed.size;
  return {
    messages: rewritten(messages, changes),
    isPaused: waits || [...changes.held].some((call) => isOpen(call) && !changes.results.has(call)),
  };
}
