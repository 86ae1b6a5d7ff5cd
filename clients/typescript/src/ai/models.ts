import { type LanguageModel, wrapLanguageModel } from "ai";

type Model = Extract<LanguageModel, { specificationVersion: "v4" }>;

/** A tool call as the model wrote it. */
export interface Written {
  toolCallId: string;
  toolName: string;
  input: string;
  providerExecuted?: boolean;
}

/** Lists the calls of one response. The SDK keeps one approval request for each id, so a repeated id gets a suffix. */
function noting(written: Written[]) {
  const uses = new Map<string, number>();
  const unique = (id: string) => (uses.has(id) ? `${id}_${uses.get(id)}` : id);
  return <Part extends { type: string }>(part: Part): Part => {
    const given = part as Part & Written & { id: string };
    if (part.type.startsWith("tool-input-")) return { ...part, id: unique(given.id) };
    if (part.type !== "tool-call") return part;
    const call = { ...given, toolCallId: unique(given.toolCallId) };
    if (!given.providerExecuted) uses.set(given.toolCallId, written.length + 1);
    written.push(call);
    return call;
  };
}

/**
 * The same model, which lists the calls of each response in what `begin` returns. The SDK asks about no call that it
 * has refused itself, and the later writes of that turn must know of it.
 */
export function watched(model: Exclude<LanguageModel, string>, begin: () => Written[]): LanguageModel {
  return wrapLanguageModel({
    model,
    middleware: {
      async wrapGenerate({ doGenerate }) {
        const result = await doGenerate();
        return { ...result, content: result.content.map(noting(begin())) };
      },
      async wrapStream({ doStream }) {
        const result = await doStream();
        const note = noting(begin());
        const noted = new TransformStream({ transform: (part, controller) => controller.enqueue(note(part)) });
        return { ...result, stream: result.stream.pipeThrough(noted) };
      },
    },
  });
}

const end = {
  finishReason: { unified: "tool-calls", raw: undefined },
  usage: {
    inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
    outputTokens: { total: 0, text: 0, reasoning: 0 },
  },
} as const;

/** A model that makes these calls. The SDK cannot pause a resumed run again: with none, it ends and adds no message. */
export function standIn(written: Written[]): Model {
  const content = written.map((call) => ({ type: "tool-call" as const, ...call }));
  // A chat UI keeps only a step that has a part. Without one, it would send the same responses again at once.
  const blank = [
    { type: "text-start", id: "paused" },
    { type: "text-end", id: "paused" },
  ] as const;
  return {
    specificationVersion: "v4",
    provider: "signoff",
    modelId: "stand-in",
    supportedUrls: {},
    doGenerate: async () => ({ ...end, content, warnings: [] }),
    doStream: async () => ({
      stream: new ReadableStream({
        start(controller) {
          controller.enqueue({ type: "stream-start", warnings: [] });
          for (const part of content.length ? content : blank) controller.enqueue(part);
          controller.enqueue({ type: "finish", ...end });
          controller.close();
        },
      }),
    }),
  };
}
