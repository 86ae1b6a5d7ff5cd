import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { scripted } from "./scripted.ts";
import { setting } from "./settings.ts";

const { CHAT_MODEL, CHAT_MODEL_URL, CHAT_MODEL_KEY: apiKey } = process.env;

export const model =
  CHAT_MODEL || CHAT_MODEL_URL
    ? createOpenAICompatible({ name: "endpoint", baseURL: setting("CHAT_MODEL_URL"), apiKey })(setting("CHAT_MODEL"))
    : scripted;
