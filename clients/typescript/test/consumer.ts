// A user's compiler must accept the packed types, and find these mistakes with them.

import { type Action, localTool, Signoff } from "@signoff/client";
import { withSignoff } from "@signoff/client/ai";
import { streamText, tool } from "ai";
import { z } from "zod";

const signoff = new Signoff("http://localhost", "token");
const task = signoff.task("1");
const double = localTool({ name: "double", schema: {}, run: async ({ n }: { n: bigint }) => n * 2n });

const answer = await task.run(double, { n: 1n });
if (answer.status === "succeeded") answer.value satisfies bigint;
// @ts-expect-error A call that waits has no value.
answer.value satisfies bigint;
// @ts-expect-error The argument has another type.
await task.run(double, { n: "1" });
await signoff.tick([double]);

(await signoff.request("approve", { id: "1", body: { plan_hash: "" } })) satisfies Action;
// @ts-expect-error The body has no such member.
await signoff.request("approve", { id: "1", body: { hash: "" } });
// @ts-expect-error There is no such state.
if (answer.action.state === "finished") await task.close();

const tools = { send: tool({ inputSchema: z.object({ to: z.string() }), execute: ({ to }) => to.length }) };
const settings = await withSignoff({ tools, prompt: "Go" }, { task, exempt: ["send"] });
(await streamText({ ...settings, model: "any" }).staticToolResults)[0]?.output satisfies number | undefined;
// @ts-expect-error The tool has no such argument.
await withSignoff(settings, { task, tools: { send: { preview: ({ from }) => ({ summary: from }) } } });
// @ts-expect-error There is no such effect.
await withSignoff(settings, { task, tools: { send: { effects: "harmless" } } });
