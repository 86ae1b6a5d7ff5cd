// Keeps the total of "Decide together" to what is ticked. Amounts are decimal text, and are added exactly.
"use strict";

function sum(amounts) {
  const parts = amounts.map((amount) => `${amount}.`.split("."));
  const places = Math.max(...parts.map(([, fraction]) => fraction.length));
  const units = parts.reduce((total, [whole, fraction]) => total + BigInt(whole + fraction.padEnd(places, "0")), 0n);
  const one = 10n ** BigInt(places);
  return (units / one).toLocaleString("en-US") + (places ? `.${String(units % one).padStart(places, "0")}` : "");
}

function showTotal() {
  const total = document.getElementById("total");
  if (!total) return;
  const amounts = new Map();
  for (const section of document.querySelectorAll("[data-amount]")) {
    const { amount, currency } = section.dataset;
    const ticked = section.querySelector("input[type=checkbox]").checked;
    amounts.set(currency, [...(amounts.get(currency) ?? []), ticked ? amount : "0"]);
  }
  const sums = [...amounts].map(([currency, each]) => `${sum(each)} ${currency}`).join(" + ");
  total.textContent = total.dataset.words.replace("@", () => sums);
}

document.addEventListener("change", showTotal);
addEventListener("pageshow", showTotal);
