/** Each customer's conversation. A turn is stored before the model sees it, and its reply is added later. */

import { EventEmitter } from "node:events";
import type { Action } from "@signoff/client";
import type { ModelMessage } from "ai";
import { db } from "./settings.ts";
import type { Customer } from "./shop.ts";

/** What the customer typed, or how a request ended. The model gets it as JSON, so one cannot pass for the other. */
export type Input = { customer: string } | { ended: Pick<Action, "args" | "state"> & { declined: boolean } };
export type Reply = { text: string; messages: ModelMessage[] };
export type Turn = { id: number; at: number; input: Input; reply: Reply | null };

/** Emits a customer's id when their conversation changes. */
export const changes = new EventEmitter().setMaxListeners(0);

db.exec(`CREATE TABLE IF NOT EXISTS turns (
  id INTEGER PRIMARY KEY, customer TEXT, key TEXT, at INTEGER, input TEXT, reply TEXT, UNIQUE (customer, key)
)`);

export function turnsOf(customer: Customer): Turn[] {
  const rows = db.prepare("SELECT id, at, input, reply FROM turns WHERE customer = ? ORDER BY id").all(customer.id);
  return rows.map((row) => ({ ...row, input: JSON.parse(`${row.input}`), reply: JSON.parse(`${row.reply}`) }) as Turn);
}

/** The same key again adds nothing. */
export function addTurn(customer: Customer, key: string, input: Input): void {
  const insert = db.prepare("INSERT OR IGNORE INTO turns (customer, key, at, input) VALUES (?, ?, ?, ?)");
  if (insert.run(customer.id, key, Date.now(), JSON.stringify(input)).changes) changes.emit(customer.id);
}

export function addReply(customer: Customer, turn: Turn, reply: Reply): void {
  db.prepare("UPDATE turns SET reply = ? WHERE id = ?").run(JSON.stringify(reply), turn.id);
  changes.emit(customer.id);
}

/** What the customer sees of it. */
export function transcriptOf(customer: Customer) {
  const turns = turnsOf(customer);
  const messages = turns.flatMap(({ id, at, input, reply }) => [
    ...("customer" in input ? [{ id: `said-${id}`, from: "customer", text: input.customer, at }] : []),
    ...(reply ? [{ id: `reply-${id}`, from: "assistant", text: reply.text, at }] : []),
  ]);
  return { messages, typing: turns.some(({ reply }) => !reply) };
}
