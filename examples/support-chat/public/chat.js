/** The page shows what the stream says, and keeps nothing of its own. So any number of tabs agree. */

import { cardView } from "./card.js";
import { el, post } from "./dom.js";
import { WORDS } from "./words.js";

const $ = (selector) => document.querySelector(selector);
const session = () => fetch("/api/session").then((response) => response.json());
const { customer, customers } = await session();
const words = WORDS[customer?.language ?? "en"];

// Tabs share one session, so they all reload when it changes.
const tabs = new BroadcastChannel("session");
tabs.onmessage = () => location.reload();

async function become(id) {
  if ((await post("/api/session", { id })) !== 204) return notify(words.unsent);
  tabs.postMessage(null);
  location.reload();
}

/** Whether staff have taken the chat over. A passing notice is shown in its place. */
let standing = "";

function notify(text) {
  $("#notice").textContent = text ?? standing;
}

/** What the log shows, by id. */
const shown = new Map();

/** Add an item in the order of time, or replace it if it has changed. */
function show(id, at, version, render) {
  const old = shown.get(id);
  if (old?.version === version) return;
  const view = Object.assign(render(), { at });
  const hadFocus = old?.view.contains(document.activeElement);
  if (old) old.view.replaceWith(view);
  else $("#log").insertBefore(view, [...$("#log").children].find((each) => each.at > at) ?? null);
  if (hadFocus) view.focus({ preventScroll: true });
  shown.set(id, { version, view });
}

function showMessage({ id, from, text, at }) {
  const speaker = el("span", { className: "unseen" }, words[from]);
  show(id, at, text, () => el("p", { className: `message ${from}`, dir: "auto" }, speaker, text));
}

function showCard(card) {
  const version = JSON.stringify({ ...card, deadline: card.deadline?.at });
  show(card.id, Date.parse(card.created_at), version, () => cardView(card, words));
}

function orderView({ id, item, paid, refunded }) {
  const money = (cents) => `$${(cents / 100).toFixed(2)}`;
  const back = refunded > 0 && el("span", { className: "refunded" }, `${words.refunded} ${money(refunded)}`);
  return el("li", {}, el("b", {}, item), el("span", {}, money(paid)), el("small", {}, `${words.order} ${id}`), back);
}

function receive({ messages, typing, orders, cards, tasks }) {
  if (messages) {
    messages.forEach(showMessage);
    $("#typing").hidden = !typing;
    $("#orders ul").replaceChildren(...orders.map(orderView));
  }
  cards?.forEach(showCard);
  for (const task of tasks ?? []) {
    standing = task.status === "with_agent" ? "" : task.status_text;
    notify();
  }
}

function connect() {
  const events = new EventSource("/api/events");
  events.onmessage = ({ data }) => receive(JSON.parse(data));
  events.onopen = () => {
    standing = "";
    notify();
  };
  events.onerror = async () => {
    notify(words.offline);
    if (events.readyState !== EventSource.CLOSED) return; // The browser reconnects by itself, except after a refusal.
    const now = await session().catch(() => ({ customer }));
    if (now.customer?.id === customer.id) setTimeout(connect, 2000);
    else location.reload();
  };
}

/** The last message that got no answer. Sending it again uses its id, so it is not stored twice. */
let unsent;

async function send(text) {
  const message = unsent?.text === text ? unsent : { id: crypto.randomUUID(), text };
  unsent = message;
  $("#scroller").scrollTop = 0; // The newest end.
  if ((await post("/api/messages", message)) !== 204) return notify(words.unsent);
  if (unsent === message) unsent = undefined;
  if ($("#text").value === text) $("#text").value = "";
  notify();
}

if (customer) {
  document.documentElement.lang = customer.language;
  for (const each of document.querySelectorAll("[data-word]")) each.textContent = words[each.dataset.word];
  $("#name").textContent = customer.name;
  $("#text").placeholder = words.message;
  $("#sign-out").onclick = () => become(null);
  $("#sign-out").hidden = $("#support").hidden = false;
  $("#composer").onsubmit = (event) => {
    event.preventDefault();
    if ($("#text").value.trim()) send($("#text").value);
  };
  const suggestion = (text) => el("button", { onclick: (event) => event.detail > 1 || send(text) }, text);
  $("#suggestions").append(...words.suggestions.map(suggestion));
  showMessage({ id: "greeting", from: "assistant", text: words.greeting, at: 0 });
  connect();
} else {
  const choice = ({ id, name, language }) => {
    const speaks = new Intl.DisplayNames(language, { type: "language" }).of(language);
    return el("button", { lang: language, onclick: () => become(id) }, el("b", {}, name), el("small", {}, speaks));
  };
  $("#sign-in").append(...customers.map(choice));
  $("#sign-in").hidden = false;
}
