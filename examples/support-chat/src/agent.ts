/** The assistant. It proposes refunds, goes on chatting while people decide, and is told how each one ended. */

import { setTimeout as sleep } from "node:timers/promises";
import type { Action } from "@signoff/client";
import { generateText, isStepCount, type ModelMessage, tool } from "ai";
import { z } from "zod";
import { addReply, addTurn, type Reply, type Turn, turnsOf } from "./chats.ts";
import { model } from "./model.ts";
import { asAgent } from "./settings.ts";
import type { Customer } from "./shop.ts";
import { ordersTool, Refund, refundTool } from "./tools.ts";

const INSTRUCTIONS = `You are the support assistant of Alder Coffee. Reply briefly, in plain text.
Each message is JSON. "customer" is what the customer typed. "ended" is the shop's own news of an earlier refund.
Look the order up before you call refund. The customer then confirms on a card in this chat, so do not ask first.
A refund has been paid only when its state is "succeeded". After "ended", tell the customer, and call no tool.`;
const SORRY = {
  en: "Sorry, I cannot answer just now. Please try again.",
  "zh-Hans": "抱歉，暂时无法回复，请再试一次。",
};

const taskOf = (customer: Customer) => asAgent.task(`chat-${customer.id}`, { actor: customer.id });

async function replyTo(customer: Customer, turn: Turn): Promise<Reply> {
  const task = taskOf(customer);
  if ("customer" in turn.input) await task.heard(turn.input.customer);
  const tools = {
    list_orders: tool({
      description: "List the customer's orders.",
      inputSchema: z.object({}),
      execute: () => task.run(ordersTool(customer), {}).then(({ value, message }) => value ?? message),
    }),
    refund: tool({
      description: "Propose a refund of all or part of an order.",
      inputSchema: Refund,
      async execute(args) {
        // If this turn is run again after a crash, the key finds the same request.
        const key = `${turn.id}:${args.order}:${args.amount}`;
        const { status, message } = await task.run(refundTool(customer), args, { key });
        return { status, message };
      },
    }),
  };
  const messages = turnsOf(customer)
    .filter(({ id }) => id <= turn.id)
    .flatMap(({ input, reply }): ModelMessage[] => [
      { role: "user", content: JSON.stringify(input) },
      ...(reply?.messages ?? []),
    ]);
  const instructions = `${INSTRUCTIONS}\nLanguage: ${customer.language}`;
  const result = await generateText({ model, instructions, messages, tools, stopWhen: isStepCount(6) });
  return { text: result.text || SORRY[customer.language], messages: result.responseMessages };
}

const answering = new Set<string>();

/** Answer the turns that have no reply yet, in order. */
export async function answer(customer: Customer): Promise<void> {
  if (answering.has(customer.id)) return;
  answering.add(customer.id);
  const next = () => turnsOf(customer).find(({ reply }) => !reply);
  for (let turn = next(); turn; turn = next()) {
    const reply = await replyTo(customer, turn).catch((error): Reply => {
      console.error(`The assistant could not answer: ${error}`);
      const text = SORRY[customer.language];
      return { text, messages: [{ role: "assistant", content: text }] };
    });
    addReply(customer, turn, reply);
    if ("customer" in turn.input) void followRequests(customer);
  }
  answering.delete(customer.id);
}

const following = new Set<string>();

/** Wait for people, run the refund if they approve it, and tell the model how it ended. */
async function follow(customer: Customer, request: Action): Promise<void> {
  let action = request;
  while (!action.done) {
    try {
      ({ action } = await taskOf(customer).resume(refundTool(customer), action.id, { waitMs: Infinity }));
    } catch (error) {
      console.error(`${action.id} will be tried again: ${error}`);
    }
    if (!action.done) await sleep(1000);
  }
  if (action.next_id) return; // A newer request has replaced it.
  const { args, state, code } = action;
  addTurn(customer, action.id, { ended: { args, state, declined: code === "declined" } });
  await answer(customer);
}

/** Signoff has the list of requests, so a restart loses none. None waits for as long as a week. */
export async function followRequests(customer: Customer): Promise<void> {
  const recent = await asAgent.actions({ task: taskOf(customer).id, tool: "refund", since: "7d" }).catch((error) => {
    console.error(`The requests will be listed again: ${error}`);
    setTimeout(followRequests, 5000, customer);
    return [];
  });
  for (const action of recent.reverse().filter(({ id, state }) => state !== "denied" && !following.has(id))) {
    following.add(action.id);
    void follow(customer, action).finally(() => following.delete(action.id));
  }
}
