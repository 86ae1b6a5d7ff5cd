// The tests run from tests/clients/test_typescript.py, which serves the gate and installs the packed client.

import { Signoff } from "@signoff/client";

export const { SIGNOFF_URL: url, SIGNOFF_TOKEN: token } = process.env;
export const signoff = new Signoff(url, token);
export const bob = new Signoff(url, process.env.BOB_TOKEN);
export const app = new Signoff(url, process.env.SIGNOFF_APP_TOKEN);

/** An identical write is a duplicate in any task, so each test makes its own values. */
export const unique = (prefix = "") => prefix + crypto.randomUUID().slice(0, 8);
export const newTask = (client = signoff, actor = unique("user-")) => client.task(unique("task-"), { actor });
export const code = (expected) => ({ name: "SignoffError", code: expected });

const snapshot = (action) => (typeof action === "string" ? signoff.action(action) : action);

export async function approve(action) {
  const { id, plan_hash } = await snapshot(action);
  return bob.request("approve", { id, body: { plan_hash } });
}

export async function reject(action, reason = "Not this one.") {
  return bob.request("reject", { id: (await snapshot(action)).id, body: { reason } });
}

export async function edit(action, args) {
  return bob.request("edit", { id: (await snapshot(action)).id, body: { args } });
}

/** A client whose requests go through `handle(forward, request)`, which can lose or replace an answer. */
export function through(handle, options = {}, secret = token) {
  const requests = [];
  const client = new Signoff(url, secret, {
    ...options,
    fetch(address, init) {
      const request = { ...init, path: new URL(address).pathname, body: init.body ?? "" };
      requests.push(request);
      return handle(() => fetch(address, init), request);
    },
  });
  return { client, requests };
}

export async function lose(forward) {
  await (await forward()).text();
  throw new TypeError("fetch failed", { cause: Object.assign(new Error("reset"), { code: "ECONNRESET" }) });
}

export async function until(look) {
  for (;;) {
    const found = await look();
    if (found) return found;
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
}

export const reaches = (action, state) => until(async () => (await signoff.action(action.id)).state === state);
