// The stepper's menus, moves and status.
const data = JSON.parse(byId("trace").textContent);
const part = (number) => data.parts[number];
const menus = Object.fromEntries(["round", "variant", "subject", "update"].map((id) => [id, byId(id)]));
const LONG = 20;
let trace, steps = [], step = 0;

// The step that the reader last went to. It outlasts a network that has fewer steps, or other times.
let wanted = { step: 0 };

const isTime = () => ["Time", "Cycle"].includes(trace.step);
const round = () => data.rounds[menus.round.selectedIndex];

// The places in the menu of this test's items. Where an item is one step, moving goes through those.
const siblings = () => [...menus.round.selectedOptions[0].parentElement.children].map((option) => option.index);

function place() {
  if (isTime()) return `${round().title}: ${trace.step.toLowerCase()} ${steps[step]} of ${steps.at(-1)}.`;
  if (trace.step === "Item") return `Item ${siblings().indexOf(menus.round.selectedIndex) + 1} of ${siblings().length}: ${round().title}`;
  const count = `${trace.step} ${step + 1} of ${steps.length}.`;
  if (trace.step !== "Word") return count;
  const heard = steps.slice(0, trace.predicts ? step : step + 1);
  return `${count} Has heard ${heard.length ? `“${heard.length > 8 ? "… " : ""}${heard.slice(-8).join(" ")}”` : "nothing yet"}.`;
}

function phrase([text, isRight]) {
  const verdict = isRight === null ? [] : [" ", element("b", isRight ? "good" : "bad", isRight ? "right" : "wrong")];
  return element("span", "phrase", text, ...verdict);
}

function statusLine(kind, ...children) {
  const made = element("span", "", ...children);
  made.dataset.line = kind;
  return made;
}

// Scrolls the list of words, and not the page.
function markCurrent(current) {
  const box = byId("steps"), buttons = [...box.children];
  buttons.forEach((button, n) => button.setAttribute("aria-current", n === current));
  if (buttons[current]) box.scrollTop = buttons[current].offsetTop - (box.clientHeight - buttons[current].offsetHeight) / 2;
}

function chart() {
  const row = trace.rows?.map(part).find((each) => each.name === byId("charted").value);
  if (row && steps.length > 1 && byId("course").open) drawChart(row, steps, trace.step, step);
}

function show() {
  byId("slider").value = step;
  markCurrent(trace.step === "Item" ? siblings().indexOf(menus.round.selectedIndex) : step);
  const lines = trace.lines.map(part).map((line) => statusLine(line.kind, ...at(line.steps, step).flatMap((each) => [phrase(each), " "])));
  byId("status").replaceChildren(statusLine("place", place()), ...lines);
  byId("layers").replaceChildren(...trace.rows.map((row) => rowAt(part(row), step)));
  chart();
}

function goTo(target) {
  if (trace.refusal) return;
  step = Math.max(0, Math.min(target, steps.length - 1));
  wanted = { step, time: isTime() ? Number(steps[step]) : undefined };
  show();
}

function goToRound(index) {
  menus.round.selectedIndex = index;
  wanted = { step: 0 };
  follow();
}

function move(by) {
  if (trace.step !== "Item") goTo(step + by);
  else if (siblings().includes(menus.round.selectedIndex + by)) goToRound(menus.round.selectedIndex + by);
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
  menu.parentElement.hidden = values.length === 1 && (name === "variant" || chosen === 0);
  return networks.filter((each) => each[name] === chosen);
}

function tellOfItem() {
  const notes = trace.refusal ? [] : part(trace.notes);
  const lines = {
    message: trace.message && `Message: ${trace.message}`,
    said: trace.said && `Left to itself, it says “${trace.said}”`,
    trained: [round().condition && `Condition: ${round().condition}.`, part(trace.trained)].filter(Boolean).join(" "),
    notes: notes.join(" "),
  };
  byId("message").replaceChildren(...Object.entries(lines).filter(([, text]) => text).map(([kind, text]) => element("div", kind, text)));
}

function offerMoves() {
  const button = (text, onclick) => Object.assign(element("button", "", text), { type: "button", onclick });
  const buttons = trace.step === "Item"
    ? siblings().map((index) => button(data.rounds[index].title, () => goToRound(index)))
    : isTime() ? [] : steps.map((word, n) => button(word, () => goTo(n)));
  byId("steps").replaceChildren(...buttons);
  Object.assign(byId("slider"), { max: steps.length - 1, hidden: !isTime() && steps.length <= LONG });
}

// The chart opens by itself where the course of things is the point: in time, or along a long sentence.
function offerChart() {
  const menu = byId("charted"), course = byId("course");
  const names = (trace.rows ?? []).map(part).filter((row) => !row.places).map((row) => row.name);
  const chosen = menu.dataset.chosen && names.includes(menu.dataset.chosen) ? menu.dataset.chosen : trace.charted;
  menu.replaceChildren(...names.map((name) => new Option(name, name, false, name === chosen)));
  course.hidden = steps.length < 2;
  if (!course.dataset.chosen) course.open = isTime() || steps.length > LONG;
}

// The menus are the only record of what is chosen, so the page cannot disagree with them.
function follow() {
  const [network] = ["variant", "subject", "update"].reduce(narrowed, data.networks);
  trace = part(data.traces[data.networks.indexOf(network)][menus.round.selectedIndex]);
  steps = part(trace.steps) ?? [];
  tellOfItem();
  offerMoves();
  offerChart();
  if (trace.refusal) {
    byId("status").textContent = `This network cannot take this item: ${trace.refusal}.`;
    byId("layers").replaceChildren();
    return;
  }
  const later = isTime() && wanted.time ? steps.findIndex((time) => Number(time) >= wanted.time) : wanted.step;
  step = later < 0 ? steps.length - 1 : Math.min(later, steps.length - 1);
  show();
}

const shortened = (text) => (text.length > 100 ? `${text.slice(0, 40).replace(/ \S*$/, "")} … (${text.split(" ").length} words)` : text);
data.rounds.forEach(({ test, title, condition }, n) => {
  if (menus.round.lastChild?.label !== test) menus.round.append(Object.assign(element("optgroup", ""), { label: test }));
  menus.round.lastChild.append(new Option(shortened(title) + (condition && ` (${condition})`), n));
});
for (const menu of Object.values(menus)) menu.onchange = menu === menus.round ? () => goToRound(menu.selectedIndex) : follow;
byId("back").onclick = () => move(-1);
byId("next").onclick = () => move(1);
byId("slider").oninput = ({ target }) => goTo(target.valueAsNumber);
byId("course").ontoggle = chart;
byId("course").firstElementChild.onclick = () => (byId("course").dataset.chosen = true);
byId("charted").onchange = ({ target }) => {
  target.dataset.chosen = target.value;
  chart();
};

// Left and Right step, also in a menu, which would otherwise change its choice. Firefox changes it even so.
document.addEventListener("keydown", (event) => {
  const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!by || event.altKey || event.metaKey) return;
  if (["SELECT", "INPUT"].includes(event.target.tagName)) {
    event.preventDefault();
    byId(by > 0 ? "next" : "back").focus({ preventScroll: true });
  }
  move(by);
}, true);
addEventListener("pageshow", follow);
addEventListener("resize", () => trace.refusal || show());
follow();
