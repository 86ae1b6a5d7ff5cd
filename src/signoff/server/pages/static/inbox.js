// Comforts only: every page works without this. It never decides anything, and never parses an argument.
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));
document.documentElement.classList.add("scripted");

// The server writes times in the zone that this cookie names.
function tellZone() {
  const cookie = `signoff_zone=${Intl.DateTimeFormat().resolvedOptions().timeZone}`;
  const told = () => document.cookie.split("; ").includes(cookie);
  if (told()) return;
  document.cookie = `${cookie}; path=/; max-age=31536000; samesite=lax`;
  if (told() && document.body.dataset.watch && document.body.dataset.address === location.pathname + location.search) {
    location.reload();
  }
}

// Time left, by the server's clock: the reader's may be wrong.
const units = document.body.dataset.units.split("|");
let skew = document.body.dataset.now * 1000 - Date.now();

function countDown() {
  for (const time of all("time[data-left]")) {
    const seconds = Math.max(0, Math.floor((Date.parse(time.dateTime) - Date.now() - skew) / 1000));
    const counts = [seconds / 86400, (seconds / 3600) % 24, (seconds / 60) % 60, seconds < 60 ? seconds : 0];
    const parts = counts.map((count, unit) => (count >= 1 ? units[unit].replace("@", Math.floor(count)) : ""));
    const text = parts.slice(Math.max(parts.findIndex(Boolean), 0)).slice(0, 2).join(" ").trim();
    time.textContent = time.dataset.left.replace("@", text || units[3].replace("@", 0));
    time.classList.toggle("soon", seconds < 300);
  }
}

// Live parts are replaced by their newer selves. What the reader typed, ticked, opened or focused stays.
function replace(old, fresh) {
  const focused = old.contains(document.activeElement) ? document.activeElement : null;
  for (const was of all("[id]", old)) {
    const now = fresh.querySelector(`#${CSS.escape(was.id)}`);
    if (!now && was.matches("textarea, input[type=text]") && was.value !== was.defaultValue) keepUnsaved(was.value);
    if (!now) continue;
    if (was.matches("details")) now.open = was.open;
    // The very same element, so that the caret stays too.
    else if (was.matches("input:not([type=hidden]), textarea, select")) now.replaceWith(was);
  }
  const scrolled = old.scrollLeft;
  old.replaceWith(fresh);
  fresh.scrollLeft = scrolled;
  if (focused) (focused.isConnected ? focused : document.getElementById(focused.id))?.focus({ preventScroll: true });
}

// Someone else has acted, and the form that was being filled in is gone.
function keepUnsaved(value) {
  const label = Object.assign(document.createElement("label"), { className: "panel field unsaved" });
  const text = Object.assign(document.createElement("textarea"), { value, readOnly: true });
  label.append(document.getElementById("over").dataset.unsaved, text);
  document.getElementById("over").after(label);
}

// Moving a field would lose a word that is half typed in an input method.
let composing = false;
document.addEventListener("compositionstart", () => (composing = true));
document.addEventListener("compositionend", () => (composing = false));

async function refresh(signal) {
  const response = await fetch(document.body.dataset.address, { headers: { "X-Refresh": "1" }, signal });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (response.status >= 500 || !page.body.dataset.now) throw new Error(`The page answered ${response.status}.`);
  while (composing) await pause(0.2);
  signal.throwIfAborted();
  // The server is there, and what this page offered is over. Say why, and leave what was typed.
  const over = document.getElementById("over");
  over.hidden = response.ok;
  if (!response.ok) over.textContent = page.querySelector("main [role=alert], main h1").textContent;
  if (!response.ok) for (const outdated of all("main .banner[data-live]")) outdated.hidden = true;
  // A form's ticket says how new its page is, so only the forms that are brought up to date get the new one.
  const ticket = page.querySelector("[name=csrf]")?.value;
  if (response.ok) for (const field of all("[data-live] [name=csrf]")) field.value = ticket;
  for (const old of all(response.ok ? "[data-live]" : "header [data-live]")) {
    const fresh = page.getElementById(old.id);
    // A screen reader speaks a change within a status, and not a status that is replaced.
    if (fresh && old.dataset.live === "text" && old.textContent !== fresh.textContent) old.textContent = fresh.textContent;
    if (fresh && !fresh.isEqualNode(old)) replace(old, document.adoptNode(fresh));
  }
  if (response.ok) document.title = page.title;
  document.body.dataset.watch = page.body.dataset.watch ?? "";
  skew = page.body.dataset.now * 1000 - Date.now();
  document.dispatchEvent(new Event("refreshed"));
}

// A hidden tab holds no connection: a browser allows one site only six.
let watching = new AbortController();

async function watch() {
  watching.abort();
  const { signal } = (watching = new AbortController());
  const offline = document.getElementById("offline");
  let failures = 0;
  while (!signal.aborted && !document.hidden && document.body.dataset.watch && document.body.dataset.address) {
    try {
      // After a failure, ask for an answer at once, to learn that the server is back.
      const { status } = await fetch(`/live?${failures ? "" : document.body.dataset.watch}`, { signal });
      if (status === 401) return location.assign(document.body.dataset.address);
      if (status !== 204) await refresh(signal);
      failures = 0;
    } catch {
      if (signal.aborted) return;
      failures += 1;
    }
    offline.hidden = failures < 2;
    await pause(Math.min(0.3 + failures, 10));
  }
}

// A request counts as seen when it is on the screen. This feeds a measure, and decides nothing.
function tellSeen() {
  for (const form of document.hidden ? [] : all("form.sighting")) {
    fetch(form.action, { method: "POST", body: new URLSearchParams(new FormData(form)), keepalive: true }).catch(() => {});
    form.remove();
  }
}

// Keys move and open. None of them sends a form.
function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const active = document.activeElement;
  if (event.key === "Escape") {
    const open = active.closest("details[open]");
    if (open) open.open = false;
    return open ? open.querySelector("summary").focus() : active.blur();
  }
  if (active.matches("input:not([type=checkbox], [type=radio]), textarea, select")) return;
  const items = all("a.item-title");
  const place = items.findIndex((item) => item.closest(".item").contains(active));
  const step = { j: 1, k: -1 }[event.key];
  const target = all("[data-key]").find((each) => each.dataset.key === event.key);
  if (step) items[Math.max(0, Math.min(items.length - 1, place + step))]?.focus();
  else if (event.key === "x") items[place]?.closest(".item").querySelector("input[type=checkbox]")?.click();
  else if (target?.matches("a, summary")) target.click();
  else if (target) target.focus();
  else return;
  event.preventDefault();
}

document.addEventListener("keydown", onKey);
document.addEventListener("click", (event) => {
  for (const menu of all(".menu[open]")) menu.open = menu.contains(event.target);
  const fold = event.target.closest(".fold > summary")?.parentElement;
  if (fold && !fold.open) {
    event.preventDefault();
    fold.open = true;
    fold.querySelector("textarea, select, input:not([type=hidden])")?.focus();
    fold.scrollIntoView({ block: "nearest" });
  }
});
// A second tap must send the same ticket, so the page is not refreshed while its form is on its way.
document.addEventListener("submit", () => {
  watching.abort();
  setTimeout(watch, 30_000);
});
document.addEventListener("refreshed", countDown);
document.addEventListener("visibilitychange", watch);
addEventListener("pageshow", watch);
addEventListener("pagehide", () => watching.abort());
document.querySelector("#sections [aria-current]")?.parentElement.scrollTo({
  left: document.querySelector("#sections [aria-current]").offsetLeft - 200,
});
document.addEventListener("visibilitychange", tellSeen);
tellSeen();
tellZone();
setInterval(countDown, 1000);
