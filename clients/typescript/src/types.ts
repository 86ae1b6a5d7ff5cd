import type { components, operations } from "./generated/schema.ts";

/** Every shape of the HTTP API, by its name in the OpenAPI document. */
export type Schemas = components["schemas"];
export type Action = Schemas["Action"];
export type Question = Schemas["Question"];
export type TaskState = Schemas["TaskState"];
export type CustomerCard = Schemas["CustomerCard"];
export type CustomerUpdates = Schemas["CustomerUpdates"];
export type Forecast = Schemas["Forecast"];

/** An `operationId` of the OpenAPI document. */
export type Operation = keyof operations;

type Json<T> = T extends { content: { "application/json": infer Content } } ? Content : undefined;
export type Body<O extends Operation> = Json<NonNullable<operations[O]["requestBody"]>>;
export type Query<O extends Operation> = operations[O]["parameters"]["query"];
export type Reply<O extends Operation> = Json<operations[O]["responses"][keyof operations[O]["responses"]]>;

/** An object of JSON values and bigints, or the model's own JSON text. */
export type Args = object | string;

export interface Abortable {
  signal?: AbortSignal;
}

export interface WaitOptions extends Abortable {
  /** By default there is no limit. When the time is up, the result is the newest snapshot. */
  timeoutMs?: number;
}
