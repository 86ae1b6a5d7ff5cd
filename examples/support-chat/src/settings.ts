import { DatabaseSync } from "node:sqlite";
import { Signoff } from "@signoff/client";

export function setting(name: string): string {
  const value = process.env[name];
  if (value) return value;
  console.error(`Set the environment variable ${name}.`);
  process.exit(1);
}

export const db = new DatabaseSync(setting("SHOP_DB"));
db.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");

// While Signoff is away, requests wait for it. Neither token leaves this process.
const patient = { reconnectForMs: Infinity };
/** It can propose a refund, and cannot confirm one. */
export const asAgent = new Signoff(setting("SIGNOFF_URL"), setting("SIGNOFF_AGENT_TOKEN"), patient);
/** It can pass on a customer's answer, and cannot propose anything. */
export const asApp = new Signoff(setting("SIGNOFF_URL"), setting("SIGNOFF_APP_TOKEN"), patient);
