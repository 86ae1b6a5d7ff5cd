/** A stand-in for a model, so that the example needs no account. It looks for a few words, and calls the same tools. */

import type { LanguageModel } from "ai";
import type { Input } from "./chats.ts";

type Model = Extract<LanguageModel, { specificationVersion: "v4" }>;
type Prompt = Parameters<Model["doGenerate"]>[0]["prompt"];
type Order = { id: string; item: string; refundable: string };
type Move = string | { tool: string; input: object };

const EN = {
  help: "I can refund all or part of an order. Which one is it about?",
  thanks: "You're welcome.",
  order: ({ id, item, refundable }: Order) => `${item} (order ${id}): up to $${refundable}`,
  nothingLeft: "That order has already been refunded in full.",
  limit: (amount: string) => `For that order I can refund from $0.01 to $${amount}.`,
  waiting: "I have prepared the refund. Please check it and confirm.",
  cannot: "Sorry, I cannot prepare that refund now. If you said no to it before, you can still confirm it on its card.",
  succeeded: (amount: string) => `Your refund of $${amount} is on its way. Is there anything else I can do?`,
  declined: "No problem, I have not refunded anything. You can still change your mind on the card.",
  rejected: "I'm sorry, our staff did not approve this refund. Nothing was refunded.",
  expired: "That request ran out of time, so nothing was refunded. Just ask again if you still want it.",
  other: "That refund was not made. Just ask again if you still want it.",
};
const ZH: typeof EN = {
  help: "我可以为订单办理全额或部分退款。请问是哪个订单？",
  thanks: "不客气。",
  order: ({ id, item, refundable }) => `${item}（订单 ${id}）：最多可退 $${refundable}`,
  nothingLeft: "这个订单已经全额退款。",
  limit: (amount) => `这个订单可退 $0.01 至 $${amount}。`,
  waiting: "退款已准备好，请核对后确认。",
  cannot: "抱歉，现在无法办理这笔退款。如果您之前拒绝过，仍可在原卡片上重新确认。",
  succeeded: (amount) => `已为您退款 $${amount}。还有什么可以帮您？`,
  declined: "好的，没有为您退款。如果改变主意，可以在卡片上重新确认。",
  rejected: "很抱歉，工作人员没有批准这笔退款，款项未退。",
  expired: "这项申请已超时，款项未退。如仍需退款，请再告诉我。",
  other: "这笔退款没有完成。如仍需退款，请再告诉我。",
};

function nextMove(prompt: Prompt): Move {
  const say = prompt.some(({ role, content }) => role === "system" && content.endsWith("zh-Hans")) ? ZH : EN;
  const [said] = prompt.findLast((message) => message.role === "user")?.content ?? [];
  const input: Input = JSON.parse(said?.type === "text" ? said.text : "");
  if ("ended" in input) {
    const { state, declined, args } = input.ended;
    if (state === "succeeded") return say.succeeded(Number(args?.amount).toFixed(2));
    if (declined) return say.declined;
    return state === "rejected" || state === "expired" ? say[state] : say.other;
  }

  const text = input.customer.normalize("NFKC").toLowerCase();
  const last = prompt.at(-1);
  const result = last?.role === "tool" ? last.content.find((part) => part.type === "tool-result") : undefined;
  if (!result) return /^(thanks|thank you|谢谢)\P{L}*$/u.test(text) ? say.thanks : { tool: "list_orders", input: {} };
  const value: unknown = result.output.type === "json" ? result.output.value : undefined;
  if (!Array.isArray(value)) return (value as { status?: string })?.status === "waiting" ? say.waiting : say.cannot;

  const orders: Order[] = value;
  const order = orders.find(({ id, item }) =>
    [id, ...item.toLowerCase().split(" ")].some((word) => text.includes(word)),
  );
  if (!order) return [say.help, ...orders.map(say.order)].join("\n");
  const [, before, after] = text.match(/\$\s*(\d[\d,.]*)|(\d[\d,.]*)\s*(?:dollars?|usd|美元)/) ?? [];
  const amount = Number.parseFloat((before ?? after ?? order.refundable).replaceAll(",", ""));
  if (Number(order.refundable) === 0) return say.nothingLeft;
  if (amount < 0.01 || amount > Number(order.refundable)) return say.limit(order.refundable);
  return { tool: "refund", input: { order: order.id, amount: amount.toFixed(2) } };
}

export const scripted: Model = {
  specificationVersion: "v4",
  provider: "example",
  modelId: "scripted",
  supportedUrls: {},
  doStream: () => Promise.reject(new Error("The scripted model does not stream.")),
  async doGenerate({ prompt }) {
    const move = nextMove(prompt);
    const isText = typeof move === "string";
    const toolCallId = `call_${prompt.length}`;
    return {
      content: [
        isText
          ? { type: "text", text: move }
          : { type: "tool-call", toolCallId, toolName: move.tool, input: JSON.stringify(move.input) },
      ],
      finishReason: { unified: isText ? "stop" : "tool-calls", raw: undefined },
      usage: {
        inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
        outputTokens: { total: 0, text: 0, reasoning: 0 },
      },
      warnings: [],
    };
  },
};
