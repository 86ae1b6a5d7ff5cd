import { simulateReadableStream } from "ai";
import { MockLanguageModelV4 } from "ai/test";

const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };

/** A model that gives these turns in order, and then says "Done". A turn is a list of `[tool, input, id]`. */
export function scripted(...turns) {
  function next() {
    const calls = (turns.shift() ?? []).map(([toolName, input, id], index) => ({
      type: "tool-call",
      toolCallId: id ?? `call_${index + 1}`,
      toolName,
      input: typeof input === "string" ? input : JSON.stringify(input),
    }));
    return { calls, end: { finishReason: { unified: calls.length ? "tool-calls" : "stop" }, usage } };
  }
  return new MockLanguageModelV4({
    async doGenerate() {
      const { calls, end } = next();
      return { ...end, content: calls.length ? calls : [{ type: "text", text: "Done" }], warnings: [] };
    },
    async doStream() {
      const { calls, end } = next();
      const text = ["start", "delta", "end"].map((step) => ({ type: `text-${step}`, id: "1", delta: "Done" }));
      const chunks = [...(calls.length ? calls : text), { type: "finish", ...end }];
      return { stream: simulateReadableStream({ chunks, initialDelayInMs: null, chunkDelayInMs: null }) };
    },
  });
}

/** The tool results in the last prompt that the model got. */
export function toldTo(model) {
  const { prompt } = model.doGenerateCalls.at(-1) ?? model.doStreamCalls.at(-1);
  const results = prompt.flatMap(({ role, content }) => (role === "tool" ? content : []));
  return results.map(({ output }) => output.value ?? output.reason);
}
