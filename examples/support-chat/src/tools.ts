/** The tools, made for one customer. The model cannot say whose orders it wants. */

import { localTool, Stale } from "@signoff/client";
import { z } from "zod";
import { type Customer, cents, dollars, ordersOf, payBack, refundable, wasPaid } from "./shop.ts";

export const Refund = z.object({
  order: z.string().max(20).describe("The order's id."),
  amount: z
    .string()
    .regex(/^\d{1,6}(\.\d{1,2})?$/)
    .describe("In US dollars, such as 12.50."),
});

/** Signoff translates its own words on a card. These are the shop's. */
const WORDS = {
  en: { title: (item: string) => `Refund for your ${item.toLowerCase()}`, order: "Order", refunded: "Refunded" },
  "zh-Hans": { title: (item: string) => `${item}退款`, order: "订单", refunded: "已退款" },
};

export const ordersTool = (customer: Customer) =>
  localTool({
    name: "list_orders",
    effects: "read",
    schema: { type: "object" },
    run: () =>
      ordersOf(customer).map(({ id, item, paid, refunded }) => ({ id, item, refundable: dollars(paid - refunded) })),
  });

export const refundTool = (customer: Customer) =>
  localTool<z.infer<typeof Refund>>({
    name: "refund",
    effects: "money",
    schema: z.toJSONSchema(Refund),
    preview({ order: id, amount }) {
      const order = refundable(customer, id, cents(amount));
      if (!order) throw new Stale("The customer has no such order with that much left to refund.");
      const words = WORDS[customer.language];
      const total = (cents: number) => ({ [words.refunded]: `$${dollars(cents)}` });
      const change = { before: total(order.refunded), after: total(order.refunded + cents(amount)) };
      return {
        summary: words.title(order.item),
        amount: { amount: dollars(cents(amount)), currency: "USD" },
        targets: [{ type: words.order, id, owner: order.customer, version: String(order.refunded), ...change }],
        evidence: { paid: dollars(order.paid), already_refunded: dollars(order.refunded) },
        reversible: false,
      };
    },
    run({ order, amount }, { idempotency_key, targets }) {
      const paid = payBack(idempotency_key, order, cents(amount), Number(targets[0]?.version));
      if (!paid) throw new Stale("The order has changed.");
      return "Refunded.";
    },
    reconcile: (_, { idempotency_key }) =>
      wasPaid(idempotency_key) ? { status: "applied", result: "Refunded." } : { status: "not_applied" },
  });
