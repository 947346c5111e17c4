// The rows of units: a layer, a target or a head of attention at one step.
const byId = (id) => document.getElementById(id);

// Users' words only ever become text nodes.
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

// What no longer changes is stored only until then.
const at = (steps, step) => steps[Math.min(step, steps.length - 1)];

// Values are stored as whole numbers, with so many of the row's digits.
const valuesAt = (row, step) => at(row.values, step).map((value) => (value === null ? null : value / 10 ** row.digits));
const written = (value, digits) => (value === null ? "–" : Math.abs(value) < 1e3 ? value.toFixed(digits) : value.toExponential(0));
const labelOf = (row, n) => row.labels?.[n] ?? String(n + 1);

const largest = (values) => values.reduce((most, value) => Math.max(most, Math.abs(value)), Number.MIN_VALUE);

function unit(row, label, value, limit) {
  const text = written(value, row.digits), strength = Math.abs(value) / limit;
  const cell = element("div", "unit", element("span", "label", label), element("span", "value", text));
  cell.style.background = `rgba(${value < 0 ? "33, 102, 172" : "178, 24, 43"}, ${strength})`;
  cell.style.color = strength > 0.65 ? "#fff" : "#222";
  cell.title = `${label}: ${text}`;
  return cell;
}

// A head that shows only some of the words so far also says where each of them is.
function labelsAt(row, step) {
  if (!row.places) return at(row.values, step).map((_, n) => labelOf(row, n));
  const places = row.places[step], hasGaps = places.length <= step;
  return places.map((place) => row.labels[place] + (hasGaps ? ` (${step - place} back)` : ""));
}

function rowAt(row, step) {
  const labels = labelsAt(row, step), values = valuesAt(row, step), limit = row.limit ?? largest(values);
  const cells = values.map((value, n) => unit(row, labels[n], value, limit));
  const units = (some) => element("div", some.length > 30 ? "units dense" : "units", ...some);
  const slot = ({ name, units: count, holds }) => {
    const symbols = holds.length ? [" ", element("b", "holds", at(holds, step) || "(none)")] : [];
    return element("div", "slot", element("div", "", element("small", "", name), ...symbols), units(cells.splice(0, count)));
  };
  const heading = element("div", "", row.name, " ", element("small", "", row.notes.join(", ")));
  const made = element("div", `layer ${row.pathway}`, heading, row.slots ? element("div", "slots", ...row.slots.map(slot)) : units(cells));
  made.dataset.layer = row.name;
  return made;
}
