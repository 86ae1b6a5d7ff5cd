/** A conversation as the AI SDK has it. It may come from a browser, so nothing in it is an approval. */

import type { ModelMessage, ToolApprovalRequest, ToolApprovalResponse, ToolCallPart, ToolResultPart } from "ai";
import { digest } from "../json.ts";
import type { Action } from "../types.ts";

/** An approval request names its action at the end of its `reason`, the one member that an app can fill. */
const NAMED = /\(Signoff request (act_\w+)(, and the app's own)?\)$/;

export function reasonFor(action: Action, own?: { reason?: string }): string {
  const named = `(Signoff request ${action.id}${own ? ", and the app's own" : ""})`;
  return `${own?.reason ?? action.summary ?? action.tool} ${named}`;
}

/** The id of the action behind an approval request, or behind the `approval` of a UI message's part. */
export function actionIdOf(request: { reason?: string; requestReason?: string } | undefined): string | undefined {
  return (request?.requestReason ?? request?.reason)?.match(NAMED)?.[1];
}

/** The gate takes 1 to 128 printable characters. */
export async function storedId(callId: string): Promise<string> {
  return /^[!-~]{1,128}$/.test(callId) ? callId : digest(callId);
}

/** One call that the model made, and what the messages hold about it. */
export interface Called {
  part: ToolCallPart;
  /** The index of its message. */
  at: number;
  request?: ToolApprovalRequest;
  response?: ToolApprovalResponse;
  result?: ToolResultPart;
  /** How many calls before it have its tool and id. */
  earlier: number;
  /** Whether a later call has them. */
  recurs: boolean;
}

/** Models reuse ids, so a part belongs to the latest call that has its id. */
export function callsIn(messages: ModelMessage[]): Called[] {
  const calls: Called[] = [];
  const [byId, byApproval, byName] = [new Map<string, Called>(), new Map<string, Called>(), new Map<string, Called>()];
  for (const [at, { content }] of messages.entries()) {
    for (const part of Array.isArray(content) ? content : []) {
      if (part.type === "tool-call") {
        const name = JSON.stringify([part.toolName, part.toolCallId]);
        const before = byName.get(name);
        if (before) before.recurs = true;
        const call = { part, at, earlier: before ? before.earlier + 1 : 0, recurs: false };
        byName.set(name, call);
        byId.set(part.toolCallId, call);
        if (!part.providerExecuted) calls.push(call);
      } else if (part.type === "tool-approval-response") {
        const call = byApproval.get(part.approvalId);
        if (call) call.response ??= part;
      } else if (part.type === "tool-approval-request" || part.type === "tool-result") {
        const call = byId.get(part.toolCallId);
        if (call && part.type === "tool-result") call.result = part;
        if (call && part.type === "tool-approval-request") {
          call.request ??= part;
          byApproval.set(part.approvalId, call);
        }
      }
    }
  }
  return calls;
}

/** Leave out what a chat UI has kept of the runs that paused again. */
export function withoutPauses(messages: ModelMessage[]): ModelMessage[] {
  const isEmpty = ({ content }: ModelMessage) =>
    Array.isArray(content) && content.every((part) => part.type === "text" && !part.text && !part.providerOptions);
  return messages.filter((message) => message.role !== "assistant" || !isEmpty(message));
}

/** The index from which the model's messages are followed by nothing but tools' messages. */
export function lastTurnOf(messages: ModelMessage[]): number {
  const said = messages.findLastIndex(({ role }) => role !== "tool");
  return messages.slice(0, said + 1).findLastIndex(({ role }) => role !== "assistant") + 1;
}

function paused(given: ModelMessage[]): Called[] {
  const messages = withoutPauses(given);
  const start = lastTurnOf(messages);
  return callsIn(messages).filter(({ at, request, result }) => at >= start && !result && actionIdOf(request));
}

/** Whether the SDK has this call from an approval response in the messages, and not from the model. */
export function isWoken(callId: string, messages: ModelMessage[]): boolean {
  const last = messages.at(-1);
  if (last?.role !== "tool") return false;
  if (last.content.some((part) => part.type === "tool-result" && part.toolCallId === callId)) return false;
  const answered = new Set(
    last.content.flatMap((part) => (part.type === "tool-approval-response" ? part.approvalId : [])),
  );
  const asks = (part: { type: string; toolCallId?: string; approvalId?: string }) =>
    part.type === "tool-approval-request" && part.toolCallId === callId && answered.has(part.approvalId as string);
  return messages.some(({ content }) => Array.isArray(content) && content.some(asks));
}

/** The ids of the actions for which a run has paused, in the order written. */
export function waitingIn(messages: ModelMessage[]): string[] {
  return paused(messages).flatMap(({ request }) => actionIdOf(request) ?? []);
}

/** The messages with which a paused run goes on. This approves nothing: each call is put to the gate again. */
export function resume(messages: ModelMessage[]): ModelMessage[] {
  const content = paused(messages).flatMap(({ request, response }): ToolApprovalResponse[] =>
    !request || response || request.reason?.match(NAMED)?.[2]
      ? []
      : [{ type: "tool-approval-response", approvalId: request.approvalId, approved: true }],
  );
  return content.length ? [...messages, { role: "tool", content }] : messages;
}

/** What the user has typed. An attached file is not their own words. */
export function userTexts(messages: readonly ModelMessage[]): string[] {
  return messages.flatMap(({ role, content }) => {
    if (role !== "user") return [];
    return typeof content === "string" ? content : content.flatMap((part) => (part.type === "text" ? part.text : []));
  });
}

export interface Changes {
  /** Results to add, or to put in place of those that the calls have. */
  results: Map<Called, ToolResultPart["output"]>;
  /** Calls whose approval responses the SDK must not act on. */
  held: Set<Called>;
  /** Calls whose approval responses it must act on. It looks only at the last message. */
  woken: Set<Called>;
}

export function rewritten(messages: ModelMessage[], { results, held, woken }: Changes): ModelMessage[] {
  const moved = new Set([...held, ...woken].map(({ request }) => request?.approvalId));
  const replaced = new Map([...results].map(([{ result }, output]) => [result, output]));
  const lastTurn = lastTurnOf(messages);
  const added = new Map<number, ToolResultPart[]>();
  for (const [{ part, at, result }, output] of results) {
    if (result) continue;
    let end = at; // A result directly follows the model's turn that made the call.
    while (messages[end + 1]?.role === "assistant" && at >= lastTurn) end++;
    const { toolCallId, toolName } = part;
    added.set(end, [...(added.get(end) ?? []), { type: "tool-result", toolCallId, toolName, output }]);
  }
  const all = messages.flatMap((message, at): ModelMessage[] => {
    if (message.role !== "tool") {
      const content = added.get(at);
      return content ? [message, { role: "tool", content }] : [message];
    }
    const content = message.content
      .filter((part) => part.type === "tool-result" || !moved.has(part.approvalId))
      .map((part) => (part.type === "tool-result" ? { ...part, output: replaced.get(part) ?? part.output } : part));
    return content.length ? [{ ...message, content }] : [];
  });
  const responses = [...woken].flatMap(({ response }) => response ?? []);
  const last = all.at(-1);
  if (last?.role === "tool") last.content = [...last.content, ...responses];
  else if (responses.length) all.push({ role: "tool", content: responses });
  return all;
}
