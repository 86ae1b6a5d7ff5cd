// The AI SDK in the table of races and kills. benchmarks/frameworks runs each step as a process: VERB FOLDER [OLD NEW].

import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import { generateText, isStepCount, tool } from "ai";
import { z } from "zod";
import { resume, withSignoff } from "../src/ai/index.ts";
import { Signoff } from "../src/index.ts";
import { scripted } from "./model.mjs";

const [verb, folder, old, replacement] = process.argv.slice(2);
const { SIGNOFF_URL: url, SIGNOFF_TOKEN: token, DAYS_LATER: days = 0 } = process.env;
const file = `${folder}/state.json`;
const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const today = Date.now;
Date.now = () => today() + days * 86_400_000;

async function say(line) {
  console.log(line);
  await lines.next();
}

const send = tool({
  description: "Send a message.",
  inputSchema: z.object({ to: z.string() }),
  execute: ({ to }) => say(`send ${to}`).then(() => "sent"),
});

async function run(model, messages) {
  const settings = { model, messages, tools: { send }, stopWhen: isStepCount(5) };
  const task = url && new Signoff(url, token).task("ticket-1", { actor: "alice" });
  const result = await generateText(
    task ? await withSignoff(settings, { task }) : { ...settings, toolApproval: { send: "user-approval" } },
  );
  if (result.finishReason === "stop") return "done";
  writeFileSync(file, JSON.stringify([...messages, ...result.responseMessages]));
  return "paused";
}

function approved(messages) {
  const { approvalId } = messages.at(-1).content.find(({ type }) => type === "tool-approval-request");
  return [...messages, { role: "tool", content: [{ type: "tool-approval-response", approvalId, approved: true }] }];
}

if (verb === "version") {
  console.log(createRequire(import.meta.url)("ai/package.json").version);
} else if (verb === "tamper") {
  writeFileSync(file, readFileSync(file, "utf8").replaceAll(old, replacement));
} else if (verb === "start") {
  console.log(await run(scripted([["send", { to: "mei@example.com" }]]), [{ role: "user", content: "Go" }]));
} else {
  const messages = JSON.parse(readFileSync(file, "utf8"));
  await say("ready");
  console.log(await run(scripted(), url ? resume(messages) : approved(messages)));
}
process.stdin.destroy();
