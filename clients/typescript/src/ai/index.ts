/** The Vercel AI SDK's approval flow, backed by Signoff. */

import {
  asSchema,
  type GenericToolApprovalFunction,
  type InferToolInput,
  jsonSchema,
  type ModelMessage,
  type PrepareStepFunction,
  type Tool,
  type ToolApprovalStatus,
  type ToolSet,
} from "ai";
import type { Signoff } from "../client.ts";
import { SignoffError } from "../errors.ts";
import { stringify } from "../json.ts";
import type { Task } from "../task.ts";
import { milliseconds } from "../timing.ts";
import type { Gating } from "../tool.ts";
import { forTheSdk, isInsideTool, onServer, streamed } from "./calls.ts";
import { userTexts, withoutPauses } from "./history.ts";
import { standIn, watched } from "./models.ts";
import { Run } from "./run.ts";
import { start } from "./start.ts";

export { executionOf, Unsuccessful } from "./calls.ts";
export { actionIdOf, resume, waitingIn } from "./history.ts";

/** The settings of `generateText`, `streamText` or an agent's call that `withSignoff` reads. */
interface Settings {
  tools?: ToolSet;
  messages?: ModelMessage[];
  prompt?: string | ModelMessage[];
  toolApproval?: unknown;
  prepareStep?: unknown;
  experimental_refineToolInput?: object;
  abortSignal?: AbortSignal;
}

export interface SignoffOptions<TOOLS extends ToolSet | undefined> {
  /** The conversation. */
  task: Task;
  /** What the gate is told of each tool. One that is left out needs approval, unless the policy describes it. */
  tools?: { [NAME in keyof NonNullable<TOOLS>]?: Gating<InferToolInput<NonNullable<TOOLS>[NAME]>> };
  /** Tools that skip the gate. */
  exempt?: (keyof NonNullable<TOOLS>)[];
  /** How long a call waits for people before the run pauses. By default it pauses at once. */
  waitMs?: number;
  /** False if the `user` messages are another model's. That is the default inside a gated tool. */
  fromUser?: boolean;
}

/** Marks the SDK's `toolSearch`, which only lists tools, and which the SDK runs by itself. */
const TOOL_SEARCH = Symbol.for("vercel.ai.toolSearch");

type Asked = Parameters<GenericToolApprovalFunction<ToolSet, never, unknown>>[0];

/** What the SDK would make of the app's own `toolApproval` and `needsApproval`. */
async function ownStatus(given: unknown, asked: Asked): Promise<ToolApprovalStatus> {
  if (typeof given === "function") return given(asked);
  const { toolCall, messages, runtimeContext } = asked;
  const { toolName, toolCallId, input } = toolCall;
  const own = <T>(from: unknown) =>
    Object.hasOwn(from ?? {}, toolName) ? (from as Record<string, T>)[toolName] : undefined;
  const [tool, status] = [own<Tool>(asked.tools), own<unknown>(given)];
  const context = async () => {
    const value = own(asked.toolsContext);
    const checked = tool?.contextSchema && (await asSchema(tool.contextSchema).validate?.(value));
    if (checked && !checked.success) throw checked.error;
    return checked ? checked.value : value;
  };
  if (typeof status === "function") {
    return status(input, { toolCallId, messages, toolContext: await context(), runtimeContext });
  }
  if (status) return status as ToolApprovalStatus;
  const needs = tool?.needsApproval;
  const asks =
    typeof needs === "function" ? await needs(input, { toolCallId, messages, context: await context() }) : needs;
  return asks ? "user-approval" : undefined;
}

function gatedTool(run: Run, name: string, tool: Tool): Tool {
  // The SDK tells a tool that streams by what it returns, which the gate must know before it runs.
  const streams = Object.prototype.toString.call(tool.execute) === "[object AsyncGeneratorFunction]";
  return {
    ...tool,
    execute: (input, options) =>
      streams
        ? streamed((emit) => run.execute(name, input, options, emit))
        : run.execute(name, input, options, () => {}),
    toModelOutput(result) {
      const note = run.notes.get(result.toolCallId);
      if (note) return { type: "text", value: note };
      if (tool.toModelOutput) return tool.toModelOutput(result);
      if (typeof result.output === "string") return { type: "text", value: result.output };
      return { type: "json", value: forTheSdk(result.output) };
    },
  } as Tool;
}

/**
 * Put the tools of one run behind the gate. Give the result to `generateText` or `streamText`, or return it from an
 * agent's `prepareCall`. An approval response in the messages only wakes a call: whether it runs is the gate's decision.
 */
export async function withSignoff<S extends Settings>(settings: S, options: SignoffOptions<S["tools"]>): Promise<S> {
  const { task, tools: gating = {}, exempt = [], waitMs = 0, fromUser = !isInsideTool(), ...rest } = options;
  const all = settings.tools ?? {};
  const isKnown = (name: string) => Object.hasOwn(all, name);
  const invalid = (why: string) => new SignoffError("invalid_tool", why);
  for (const name of Object.keys(rest)) throw invalid(`withSignoff has no option \`${name}\`.`);
  const isGated = ([name, tool]: [string, Tool]) => tool.execute && !exempt.includes(name) && !(TOOL_SEARCH in tool);
  const gated = new Map(Object.entries(all).filter(isGated));
  for (const [name] of [...gated].filter(([, tool]) => "experimental_toolCaller" in tool)) {
    throw invalid(
      `The SDK replaces the \`execute\` of ${name}, so list it in \`exempt\`. The tools that it calls are gated.`,
    );
  }
  for (const name of Object.keys(gating).filter((each) => isKnown(each) && !all[each]?.execute)) {
    throw invalid(`${name} has no \`execute\`, so it does not run here and cannot be gated.`);
  }
  for (const name of Object.keys(gating).filter((each) => !isKnown(each))) {
    throw invalid(`There is no tool ${name}. The tools are: ${Object.keys(all).join(", ")}.`);
  }

  const signal = settings.abortSignal;
  const run = new Run({ task, gated, isKnown, gating, waitMs: milliseconds(waitMs, "waitMs"), signal });
  const given = settings.messages ?? settings.prompt;
  if (given === undefined)
    throw new SignoffError("invalid_request", "Give withSignoff the `messages` or the `prompt`.");
  const history: ModelMessage[] = typeof given === "string" ? [{ role: "user", content: given }] : withoutPauses(given);
  if (fromUser) run.unheard.push(...userTexts(history));
  const { messages, isPaused } = await start(run, history, fromUser, settings.experimental_refineToolInput);

  const toolApproval = async (asked: Asked) => {
    const { toolName, providerExecuted } = asked.toolCall;
    const own = await ownStatus(settings.toolApproval, asked);
    const asks = (typeof own === "string" ? own : own?.type) === "user-approval";
    if (asks && all[toolName]?.execute === onServer) {
      throw invalid(`The server runs ${toolName} once the gate approves it, so only its policy can require approval.`);
    }
    return gated.has(toolName) && !providerExecuted ? run.approval(asked.toolCall, asked.messages, own) : own;
  };
  const prepareStep: PrepareStepFunction<ToolSet> = async (step) => {
    for (const error of run.failures.splice(0)) throw error;
    const owed = [...run.owed].map(([toolCallId, { action }]) => ({
      toolCallId,
      toolName: action.tool,
      input: stringify(action.args),
    }));
    if (isPaused || (owed.length && step.stepNumber === 0)) {
      const messages = isPaused ? [{ role: "user" as const, content: "Wait." }] : undefined;
      return { model: standIn(owed), messages, toolChoice: "auto" };
    }
    run.owed.clear();
    if (fromUser) run.unheard.push(...userTexts(step.experimental_steeringMessages ?? []));
    const own = await (settings.prepareStep as PrepareStepFunction<ToolSet> | undefined)?.(step);
    const model = own?.model ?? step.model;
    run.begin();
    return typeof model === "string" ? own : { ...own, model: watched(model, () => run.begin()) };
  };
  const tools = { ...all, ...Object.fromEntries([...gated].map(([name, tool]) => [name, gatedTool(run, name, tool)])) };
  const prompt = typeof given === "string" ? {} : { [settings.messages ? "messages" : "prompt"]: messages };
  return { ...settings, ...prompt, tools, toolApproval, prepareStep };
}

/** The server's own tools, to add to the `tools` that you give to `withSignoff`. The server runs them. */
export async function serverTools(signoff: Signoff): Promise<ToolSet> {
  const each = (await signoff.tools()).map(({ name, description, parameters }) => [
    name,
    { description, inputSchema: jsonSchema(parameters), execute: onServer },
  ]);
  return Object.fromEntries(each);
}
