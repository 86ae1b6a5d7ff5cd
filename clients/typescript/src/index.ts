export { Signoff } from "./client.ts";
export type { Options, Request } from "./connection.ts";
export type { Customer, CustomerOptions, Shown } from "./customer.ts";
export { NoEffect, SignoffError, Stale, ToolError } from "./errors.ts";
export { parse, stringify } from "./json.ts";
export type { Answer, RunOptions, Task, TaskOptions } from "./task.ts";
export type { Effect, Execution, Finding, Gating, LocalTool, Money, Preview, Target } from "./tool.ts";
export { localTool } from "./tool.ts";
export type * from "./types.ts";
