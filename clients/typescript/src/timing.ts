import { SignoffError } from "./errors.ts";

/** A longer delay overflows, and its timer fires at once. */
const LONGEST_DELAY = 2 ** 31 - 1;

export const now = (): number => performance.now();

export function milliseconds(value: number, name: string): number {
  if (typeof value === "number" && value >= 0) return value;
  throw new SignoffError("invalid_duration", `\`${name}\` is a number of milliseconds, and not negative.`);
}

/** Returns the function that cancels it. A `background` timer does not keep the process alive. */
export function after(ms: number, then: () => void, background = false): () => void {
  const timer = setTimeout(then, Math.min(ms, LONGEST_DELAY));
  if (background) (timer as { unref?: () => void }).unref?.();
  return () => clearTimeout(timer);
}

export async function sleep(ms: number, signal?: AbortSignal, background = false): Promise<void> {
  let cancel = () => {};
  const slept = new Promise<void>((resolve) => {
    cancel = after(ms, resolve, background);
  });
  await unlessAborted(slept, signal).finally(cancel);
}

/** Stop waiting when the signal aborts. The work itself goes on. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    signal.addEventListener("abort", abort);
    if (signal.aborted) abort();
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

/** A signal for some work, which aborts after `ms` or together with `outer`. Call `end` when the work has ended. */
export function timeLimit(ms: number, outer?: AbortSignal): { signal: AbortSignal; late: AbortSignal; end(): void } {
  const limit = new AbortController();
  const reason = () => new DOMException(`no answer within ${ms / 1000} s`, "TimeoutError");
  const end = ms === Infinity ? () => {} : after(ms, () => limit.abort(reason()));
  return { signal: outer ? AbortSignal.any([outer, limit.signal]) : limit.signal, late: limit.signal, end };
}
