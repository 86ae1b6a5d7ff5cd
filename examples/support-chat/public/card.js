/** One of Signoff's cards. `card.can` says which buttons it has, so the page holds no rule. */

import { el, post } from "./dom.js";

export function cardView(card, words) {
  const problem = el("p", { className: "problem", role: "alert" });
  const controls = el("fieldset", { className: "controls", ariaLabel: card.title });

  async function decide(step, value) {
    view.focus({ preventScroll: true });
    controls.disabled = true;
    problem.textContent = "";
    const slow = setTimeout(() => problem.replaceChildren(el("span", {}, words.sending)), 700);
    const status = await post(`/api/cards/${card.id}`, { step, plan_hash: card.plan_hash, value });
    clearTimeout(slow);
    // After a success, the stream brings the card as it now stands.
    const why = { 204: "", 400: words.badAmount, 409: words.changed }[status] ?? words.unsent;
    problem.textContent = why;
    controls.disabled = false;
    if (why) controls.querySelector("input")?.focus();
  }

  /** The second click of a double click may land on the button that has replaced the first. */
  const button = (label, className, act) =>
    el("button", { type: "button", className, onclick: (event) => event.detail > 1 || act() }, label);

  function form(step, label, properties, ...more) {
    const input = el("input", { required: true, autocomplete: "off", ...properties });
    const onsubmit = (event) => {
      event.preventDefault();
      decide(step, step === "correct" ? input.value.normalize("NFKC").replace("$", "").trim() : input.value);
    };
    const submit = el("button", { className: "primary" }, step === "correct" ? words.save : words.send);
    return el("form", { onsubmit }, el("label", {}, label, input), submit, ...more);
  }

  function correct() {
    const back = button(words.back, "", () => {
      showSteps();
      view.focus();
    });
    controls.replaceChildren(form("correct", words.amount, { value: card.amount.value, inputMode: "decimal" }, back));
    controls.querySelector("input").select();
  }

  function control(step) {
    if (step === "correct") return button(words.correct, "quiet", correct);
    if (step === "decline" && !card.can.includes("confirm")) return button(words.cancel, "", () => decide(step));
    if (step !== "answer") return button(words[step], step === "confirm" ? "primary" : "", () => decide(step));
    if (!card.options.length) return form(step, words.answer, { maxLength: 2000 });
    return card.options.map((option) => button(option, "", () => decide(step, option)));
  }

  function showSteps() {
    problem.textContent = "";
    controls.replaceChildren(...card.can.flatMap(control));
  }

  const details = card.details.flatMap(({ label, lines }) => [
    el("dt", {}, label),
    ...lines.map(({ text }) => el("dd", {}, text)),
  ]);
  const view = el(
    "article",
    { className: `card ${card.status}`, tabIndex: -1, ariaLabel: card.title },
    el("div", { className: "top" }, el("h2", {}, card.title), card.amount && el("strong", {}, card.amount.text)),
    card.open && details.length > 0 && el("dl", {}, details),
    typeof card.answer === "string" && el("p", {}, words.customer, card.answer),
    card.warnings.map((warning) => el("p", { className: "warning" }, warning)),
    card.open && card.undo && el("p", { className: "note" }, card.undo.text),
    el("p", { className: "status" }, card.status_text),
    card.deadline && el("p", { className: "note" }, until(card.deadline.at, words)),
    card.can.length > 0 && controls,
    problem,
  );
  showSteps();
  return view;
}

/** A time of day stays true while the page is open, which "29 minutes left" would not. */
function until(at, words) {
  const isToday = new Date(at).toDateString() === new Date().toDateString();
  const style = { timeStyle: "short", dateStyle: isToday ? undefined : "medium" };
  return words.until(new Date(at).toLocaleString(document.documentElement.lang, style));
}
