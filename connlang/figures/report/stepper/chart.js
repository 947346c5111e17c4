// The chart of one layer: a line for each unit, in full up to the present step and faint after it.
const LOOKS = [["#0072b2", ""], ["#d55e00", "6 3"], ["#009e73", "2 2"], ["#cc79a7", "8 2 2 2"], ["#e69f00", "12 3"], ["#000", "1 3"]];
const CHART = { height: 170, left: 44, right: 12, top: 8, bottom: 22 };

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

const highest = (values) => values.reduce((most, value) => Math.max(most, value ?? -Infinity), -Infinity);
const lowest = (values) => values.reduce((least, value) => Math.min(least, value ?? Infinity), Infinity);

// Units that compete in time are ranked by how high they rise, and others by how far they move.
function courses(row, count, competes) {
  const table = Array.from({ length: count }, (_, step) => {
    const values = valuesAt(row, step), scale = row.limit ? 1 : largest(values);
    return values.map((value) => value && value / scale);
  });
  const slots = (row.slots ?? []).flatMap((slot) => Array(slot.units).fill(`${slot.name}: `));
  const found = table[0].map((_, n) => {
    const values = table.map((each) => each[n]);
    const name = row.labels ? (slots[n] ?? "") + row.labels[n] : `unit ${n + 1}`;
    return { name, values, rank: highest(values) - (competes ? 0 : lowest(values)) };
  });
  return found.sort((a, b) => b.rank - a.rank);
}

function extent(lines) {
  const values = lines.flatMap((line) => line.values), low = Math.min(0, lowest(values)), high = highest(values);
  return [low, high > low ? high : low + 1];
}

function drawChart(row, steps, kind, step) {
  const svg = byId("chart"), width = svg.getBoundingClientRect().width, bottom = CHART.height - CHART.bottom;
  const isTime = ["Time", "Cycle"].includes(kind), lines = courses(row, steps.length, isTime), [low, high] = extent(lines);
  const x = (n) => CHART.left + ((width - CHART.left - CHART.right) * n) / (steps.length - 1);
  const y = (value) => bottom - ((bottom - CHART.top) * (value - low)) / (high - low);
  const stroke = (rank) => (LOOKS[rank] ? { stroke: LOOKS[rank][0], "stroke-dasharray": LOOKS[rank][1], "stroke-width": 2 } : { stroke: "#bbb" });
  const path = (values, rank, opacity) => {
    const points = values.flatMap((value, n) => (value === null ? [] : [`${x(n)},${y(value)}`])).join(" ");
    return shape("polyline", { points, opacity, fill: "none", ...stroke(rank) });
  };
  const text = (words, left, top, anchor) => shape("text", { x: left, y: top, "text-anchor": anchor }, words);
  const place = (n) => (isTime ? steps[n] : String(n + 1));
  svg.replaceChildren(
    shape("line", { x1: CHART.left, x2: x(steps.length - 1), y1: y(0), y2: y(0), stroke: "#ddd" }),
    ...lines.flatMap(({ values }, rank) => [path(values.slice(0, step + 1), rank, 1), path(values, rank, 0.25)]).reverse(),
    shape("line", { x1: x(step), x2: x(step), y1: CHART.top, y2: bottom, stroke: "#222" }),
    ...[low, high].map((value) => text(written(value, Math.abs(value) < 10 ? 2 : 0), CHART.left - 6, y(value) + 4, "end")),
    text(place(0), x(0), bottom + 16, "middle"),
    text(kind.toLowerCase() + (row.limit ? "" : " (relative to its most active unit)"), x((steps.length - 1) / 2), bottom + 16, "middle"),
    text(place(steps.length - 1), width, bottom + 16, "end"),
  );
  byId("legend").replaceChildren(...lines.slice(0, LOOKS.length).map(({ name }, rank) =>
    element("span", "", shape("svg", { width: 24, height: 8 }, shape("line", { x2: 24, y1: 4, y2: 4, ...stroke(rank) })), " ", name)));
}
