/** A stand-in for your own sign-in: anyone may be either customer. Everything else trusts only the session. */

import { randomUUID } from "node:crypto";
import type { Context } from "hono";
import { getCookie, setCookie } from "hono/cookie";
import { db } from "./settings.ts";
import { type Customer, customerById } from "./shop.ts";

const COOKIE = "shop_session";

db.exec("CREATE TABLE IF NOT EXISTS sessions (id TEXT PRIMARY KEY, customer TEXT)");

export function signIn(c: Context, customer: Customer): void {
  const id = randomUUID();
  db.prepare("INSERT INTO sessions VALUES (?, ?)").run(id, customer.id);
  setCookie(c, COOKIE, id, { httpOnly: true, sameSite: "Lax" });
}

export function signOut(c: Context): void {
  db.prepare("DELETE FROM sessions WHERE id = ?").run(getCookie(c, COOKIE) ?? "");
}

export function signedIn(c: Context): Customer | undefined {
  const row = db.prepare("SELECT customer FROM sessions WHERE id = ?").get(getCookie(c, COOKIE) ?? "");
  return customerById(row?.customer);
}
