"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("trace").textContent);
const menus = Object.fromEntries(["round", "variant", "subject", "update"].map((id) => [id, byId(id)]));
let trace, step = 0;

// Users' words only ever become text nodes.
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

// Values are stored in hundredths.
const written = (value) => (value === null ? "–" : Math.abs(value) < 1e5 ? (value / 100).toFixed(2) : (value / 100).toExponential(0));
const labelOf = (layer, n) => layer.labels?.[n] ?? String(n + 1);

function unit(label, value, limit) {
  const cell = element("div", "unit", element("span", "label", label), element("span", "value", written(value)));
  const strength = Math.abs(value) / 100 / limit;
  cell.style.background = `rgba(${value < 0 ? "33, 102, 172" : "178, 24, 43"}, ${strength})`;
  cell.style.color = strength > 0.65 ? "#fff" : "#222";
  cell.title = `${label}: ${written(value)}`;
  return cell;
}

function row(layer, name, values) {
  const shown = values[step].length;
  const notes = [layer.pathway, shown < layer.size && `${shown} of ${layer.size} units`];
  const heading = element("div", "", name, ...notes.filter(Boolean).map((note) => element("small", "", note)));
  const cells = values[step].map((value, n) => unit(labelOf(layer, n), value, layer.limit));
  const made = element("div", `layer ${layer.pathway}`, heading, element("div", shown > 30 ? "units dense" : "units", ...cells));
  made.dataset.layer = name;
  return made;
}

// The most active unit of the layer with that job, and any others that are at least half as active.
function leading(job, most) {
  const layer = trace.layers.find((each) => each.job === job);
  if (!layer) return "";
  const units = layer.values[step].map((value, n) => [value ?? -Infinity, n]).sort((a, b) => b[0] - a[0]);
  const rivals = units.filter(([value], rank) => !rank || (value > 0 && value >= units[0][0] / 2));
  const named = rivals.slice(0, most).map(([, n]) => `${job === "word" ? `“${labelOf(layer, n)}”` : labelOf(layer, n)} (${written(layer.values[step][n])})`);
  const text = named.join(", ") + (rivals.length > most ? " and others" : "");
  return units[0][0] <= 0 && job !== "word" ? "none" : text;
}

function place() {
  const steps = trace.steps;
  if (["Time", "Cycle"].includes(data.step)) return `${data.step} ${steps[step]} of ${steps.at(-1)}.`;
  if (!data.hears && data.step === "Tick") return `Tick ${step + 1} of ${steps.length}.`;
  if (!data.hears) return `Pattern ${step + 1} of ${steps.length}: ${steps[step]}.`;
  const heard = steps.slice(0, trace.predicts ? step : step + 1);
  return heard.length ? `Has heard “${heard.length > 8 ? "… " : ""}${heard.slice(-8).join(" ")}”.` : "Has heard nothing yet.";
}

function status() {
  const [word, role, concept, answer] = [leading("word", 3), leading("role", 2), leading("concept", 2), leading("answer", 5)];
  return [
    place() + (word && ` Expects ${word}. Next comes “${trace.steps[step]}”.`),
    role && `Active role: ${role}. Active concept: ${concept}.`,
    answer && `Most active in the output: ${answer}.`,
  ].filter(Boolean).map((line) => element("span", "", line));
}

function show(wanted) {
  if (trace.refusal) {
    byId("status").textContent = `This network cannot take this item: ${trace.refusal}.`;
    byId("layers").replaceChildren();
    return;
  }
  step = Math.max(0, Math.min(wanted, trace.steps.length - 1));
  [...byId("steps").children].forEach((button, n) => button.setAttribute("aria-current", n === step));
  byId("status").replaceChildren(...status());
  byId("layers").replaceChildren(...trace.layers.flatMap((layer) => [
    ...(layer.targets ? [row(layer, `target of ${layer.name}`, layer.targets)] : []),
    row(layer, layer.name, layer.values),
  ]));
}

// Fills a menu with the values that some networks have, and gives those with the chosen one.
// A choice that is gone gives way to the first value or, among updates, to the nearest.
function narrowed(networks, name) {
  const menu = menus[name], values = [...new Set(networks.map((each) => each[name]))];
  const wasLast = menu.selectedIndex === menu.length - 1;
  const distance = (value) => Math.abs(value - menu.value);
  const fallback = name !== "update" ? values[0] : wasLast ? values.at(-1) : [...values].sort((a, b) => distance(a) - distance(b))[0];
  const chosen = values.find((value) => String(value) === menu.value) ?? fallback;
  const text = (value) => (name === "update" && !value ? "0 (before training)" : value.toLocaleString("en"));
  menu.replaceChildren(...values.map((value) => new Option(text(value), value, false, value === chosen)));
  menu.parentElement.hidden = values.length === 1 && name === "variant";
  return networks.filter((each) => each[name] === chosen);
}

// The menus are the only record of what is chosen, so the page cannot disagree with them.
function follow() {
  const [network] = ["variant", "subject", "update"].reduce(narrowed, data.networks);
  const round = data.rounds[menus.round.value];
  trace = data.traces[data.networks.indexOf(network)][menus.round.value];
  const lines = [round.message && `Message: ${round.message}`, trace.said && `Left to itself, it says “${trace.said}”`];
  byId("message").replaceChildren(...lines.filter(Boolean).map((line) => element("div", "", line)));
  byId("steps").replaceChildren(...(trace.steps ?? []).map((word, n) =>
    Object.assign(element("button", "", word), { type: "button", onclick: () => show(n) })));
  show(step);
}

data.rounds.forEach((round, n) => {
  if (menus.round.lastChild?.label !== round.test) menus.round.append(Object.assign(element("optgroup", ""), { label: round.test }));
  menus.round.lastChild.append(new Option(round.title, n));
});
for (const menu of Object.values(menus)) {
  menu.onchange = () => {
    if (menu === menus.round) step = 0;
    follow();
  };
}
byId("back").onclick = () => show(step - 1);
byId("next").onclick = () => show(step + 1);

// Left and Right step, also in a menu, which would otherwise change its choice. Firefox changes it even so.
document.addEventListener("keydown", (event) => {
  const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!move || event.altKey || event.metaKey) return;
  if (event.target.tagName === "SELECT") {
    event.preventDefault();
    byId(move > 0 ? "next" : "back").focus({ preventScroll: true });
  }
  show(step + move);
}, true);
addEventListener("pageshow", follow);
follow();
