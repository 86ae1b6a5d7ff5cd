/** The shop's own records. This file knows nothing of Signoff. */

import { db } from "./settings.ts";

export type Customer = { id: string; name: string; language: "en" | "zh-Hans" };
export type Order = { id: string; customer: string; item: string; paid: number; refunded: number };

export const customers: Customer[] = [
  { id: "alice", name: "Alice Novak", language: "en" },
  { id: "mei", name: "李梅", language: "zh-Hans" },
];
export const customerById = (id: unknown) => customers.find((each) => each.id === id);

// Amounts are in cents.
db.exec(`
  CREATE TABLE IF NOT EXISTS orders (id TEXT PRIMARY KEY, customer TEXT, item TEXT, paid INTEGER);
  CREATE TABLE IF NOT EXISTS refunds (key TEXT PRIMARY KEY, order_id TEXT, cents INTEGER);
  INSERT OR IGNORE INTO orders VALUES
    ('1001', 'alice', 'Stoneware mug', 2400), ('1002', 'alice', 'Espresso machine', 80000),
    ('1003', 'alice', 'Hand grinder', 8500),
    ('2001', 'mei', '陶瓷杯', 2400), ('2002', 'mei', '咖啡机', 80000), ('2003', 'mei', '磨豆机', 8500);
`);

export const dollars = (cents: number) => (cents / 100).toFixed(2);
export const cents = (dollars: string) => Math.round(Number(dollars) * 100);

export function ordersOf(customer: Customer): Order[] {
  const refunded = "SELECT coalesce(sum(cents), 0) FROM refunds WHERE order_id = orders.id";
  return db.prepare(`SELECT *, (${refunded}) AS refunded FROM orders WHERE customer = ?`).all(customer.id) as Order[];
}

/** The order, if it is this customer's and that much of it is left to refund. */
export function refundable(customer: Customer, id: string, amount: number): Order | undefined {
  return ordersOf(customer).find((order) => order.id === id && amount > 0 && amount <= order.paid - order.refunded);
}

/** It pays only if the order's refunds still add up to `before`, and only once for a key. */
export function payBack(key: string, order: string, amount: number, before: number): boolean {
  const unchanged = "(SELECT coalesce(sum(cents), 0) FROM refunds WHERE order_id = :order) = :before";
  const insert = db.prepare(`INSERT OR IGNORE INTO refunds SELECT :key, :order, :amount WHERE ${unchanged}`);
  return insert.run({ key, order, amount, before }).changes === 1;
}

/** Whether this key was paid. If not, the key is used up, so that the answer stays true. */
export function wasPaid(key: string): boolean {
  db.prepare("INSERT OR IGNORE INTO refunds VALUES (?, NULL, 0)").run(key);
  return !!db.prepare("SELECT 1 FROM refunds WHERE key = ? AND cents > 0").get(key);
}
