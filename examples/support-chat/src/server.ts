/** The chat's backend. The customer always comes from the session, and Signoff checks that a card is theirs. */

import { once } from "node:events";
import { serve } from "@hono/node-server";
import { serveStatic } from "@hono/node-server/serve-static";
import { SignoffError } from "@signoff/client";
import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { HTTPException } from "hono/http-exception";
import { secureHeaders } from "hono/secure-headers";
import { streamSSE } from "hono/streaming";
import { z } from "zod";
import { answer, followRequests } from "./agent.ts";
import { addTurn, changes, transcriptOf } from "./chats.ts";
import { signedIn, signIn, signOut } from "./sessions.ts";
import { asApp, setting } from "./settings.ts";
import { type Customer, cents, customerById, customers, ordersOf, refundable } from "./shop.ts";
import { Refund } from "./tools.ts";

const port = Number(setting("PORT"));
const app = new Hono();

const contentSecurityPolicy = { defaultSrc: ["'self'"], frameAncestors: ["'none'"], baseUri: ["'none'"] };
app.use(secureHeaders({ contentSecurityPolicy, referrerPolicy: "same-origin" }), bodyLimit({ maxSize: 20_000 }));
app.use(async (c, next) => {
  // Only this site's own page may change anything. A cookie's SameSite is not enough: it ignores ports and subdomains.
  const { hostname, origin } = new URL(c.req.url);
  const isOurs = ["127.0.0.1", "localhost"].includes(hostname);
  if (!isOurs || (c.req.method !== "GET" && c.req.header("Origin") !== origin)) throw new HTTPException(403);
  c.header("Cache-Control", "no-store");
  await next();
});
app.onError((error, c) => {
  if (error instanceof HTTPException) return c.json({ code: "refused" }, error.status);
  if (error instanceof z.ZodError || error instanceof SyntaxError) return c.json({ code: "invalid" }, 400);
  // Signoff's own message is for developers. The card tells the customer how things stand.
  if (error instanceof SignoffError && error.status === 404) return c.json({ code: "not_found" }, 404);
  console.error(`${c.req.method} ${c.req.path}: ${error}`);
  return error instanceof SignoffError ? c.json({ code: error.code }, 409) : c.json({ code: "error" }, 500);
});

function customerOf(c: Context): Customer {
  const customer = signedIn(c);
  if (!customer) throw new HTTPException(401);
  return customer;
}

app.get("/api/session", (c) => c.json({ customer: signedIn(c) ?? null, customers }));

app.post("/api/session", async (c) => {
  const customer = customerById(z.object({ id: z.string().nullable() }).parse(await c.req.json()).id);
  signOut(c);
  if (customer) signIn(c, customer);
  return c.body(null, 204);
});

/** The page makes up the id, so a message that is sent twice is stored once. */
const Message = z.object({ id: z.uuid(), text: z.string().trim().min(1).max(2000) });

app.post("/api/messages", async (c) => {
  const customer = customerOf(c);
  const { id, text } = Message.parse(await c.req.json());
  addTurn(customer, id, { customer: text.toWellFormed() });
  void answer(customer);
  return c.body(null, 204);
});

const Decision = z.object({
  step: z.enum(["confirm", "decline", "withdraw", "reconsider", "correct", "answer", "resume"]),
  plan_hash: z.string().nullable(),
  value: z.string().max(2000).default(""),
});

app.post("/api/cards/:id", async (c) => {
  const customer = customerOf(c);
  const { step, plan_hash, value } = Decision.parse(await c.req.json());
  const relay = asApp.customer(customer.id);
  const card = await relay.card(c.req.param("id")); // Another customer's card is not found.
  const shown = { id: card.id, plan_hash }; // The hash of what the page showed.
  try {
    if (step === "answer") await relay.answer(shown, value);
    else if (step === "correct") await relay.correct(shown, corrected(customer, card.args, value));
    else if (step === "resume") await relay.resume(card.task_id);
    else await relay[step](shown);
  } finally {
    void followRequests(customer); // A change of mind or a correction is a new request.
  }
  return c.body(null, 204);
});

/** Only the amount can be corrected. It is checked first, so that a typing mistake does not end the request. */
function corrected(customer: Customer, args: object | null, amount: string) {
  if (!args) throw new HTTPException(409);
  const refund = Refund.parse({ ...args, amount });
  if (!refundable(customer, refund.order, cents(amount))) throw new HTTPException(400);
  return refund;
}

/** Each connection starts with everything, so a page that reconnects has missed nothing. */
app.get("/api/events", (c) => {
  const customer = customerOf(c);
  const relay = asApp.customer(customer.id, { language: customer.language });
  return streamSSE(c, async (stream) => {
    const closed = new AbortController();
    const { signal } = closed;
    stream.onAbort(() => closed.abort());
    const send = async (data: object) =>
      signedIn(c) ? stream.writeSSE({ data: JSON.stringify(data), retry: 500 }) : closed.abort();
    const sendChat = () => send({ ...transcriptOf(customer), orders: ordersOf(customer) });
    changes.on(customer.id, sendChat);
    try {
      await sendChat();
      const { cursor, tasks } = await relay.updates({ signal });
      await send({ cards: await relay.cards({ limit: 200, signal }), tasks });
      for await (const { cards, tasks } of relay.follow({ cursor, signal })) await send({ cards, tasks });
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      changes.off(customer.id, sendChat);
    }
  });
});

app.use(serveStatic({ root: `${import.meta.dirname}/../public` }));

await once(serve({ fetch: app.fetch, hostname: "127.0.0.1", port }), "listening");

// Go on from wherever the last run stopped.
for (const customer of customers) void Promise.all([answer(customer), followRequests(customer)]);
