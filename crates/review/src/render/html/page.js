"use strict";

const CHANGES_AT_ONCE = 25;
const ROWS_AT_ONCE = 60;
const BARS = 120;
const CLASSES = { s: "same", r: "renamed", m: "moved", c: "changed" };

const byId = (id) => document.getElementById(id);
const filter = byId("filter");
const rowLines = byId("rows").textContent.split("\n");
const changes = JSON.parse(byId("changes").textContent).map((change, index) => ({
  ...change,
  growth: Object.fromEntries(change.growth),
  rows: rowLines[index],
}));
// What is like nothing else comes first, and what is large before what is small.
changes.sort((a, b) => Math.sign(a.group) - Math.sign(b.group) || b.size - a.size);
let matching = [];

// Strings become text nodes, so nothing from a test is ever read as markup.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

const number = (value) => value.toLocaleString("en");
const signed = (value) => (value > 0 ? "+" : "") + number(value);
const trend = (value) => (value > 0 ? "up" : "down");

function tableRow(row) {
  if (!row) return element("tr", "gap", element("td", ""), element("td", ""));
  const [before, after = before] = row;
  const span = (piece) => element("span", CLASSES[piece[0]], piece.slice(1));
  return element("tr", "", element("td", "old", ...before.map(span)), element("td", "new", ...after.map(span)));
}

function sides(change) {
  const rows = JSON.parse(change.rows).flatMap((hunk) => [null, ...hunk]).slice(1);
  const table = element("table", "sides");
  const more = element("button", "more");
  const extend = (count) => {
    table.append(...rows.splice(0, count).map(tableRow));
    more.textContent = `${number(rows.length)} more lines`;
    more.hidden = rows.length === 0;
  };
  more.onclick = () => extend(20 * ROWS_AT_ONCE);
  extend(ROWS_AT_ONCE);
  return [table, more];
}

function card(change) {
  const edits = change.other_edits ? ` · its ${change.other_edits} changed too` : "";
  const name = element("div", "",
    element("span", `kind ${change.kind}`, change.kind),
    element("b", "", element("code", "", change.function)),
    element("span", "muted", ` ${change.prefixes.join(", ")} · ${change.path}:${change.line}${edits}`));
  const title = change.title.split("`").map((part, index) => (index % 2 ? element("code", "", part) : part));
  const growth = Object.entries(change.growth).map(([figure, by]) => element("span", trend(by), ` · ${figure} ${signed(by)}`));
  const edit = element("p", "", change.group ? `Group ${change.group}: ` : "", ...title, ...growth);
  return element("article", "card change", element("header", "", name, edit), ...sides(change));
}

function showMore() {
  const list = byId("list");
  list.append(...matching.slice(list.childElementCount, list.childElementCount + CHANGES_AT_ONCE).map(card));
  byId("more").hidden = list.childElementCount === matching.length;
}

function narrow() {
  const wanted = Object.fromEntries(new FormData(filter));
  const has = (text, part) => text.toLowerCase().includes(part.toLowerCase());
  matching = changes.filter((change) =>
    (!wanted.kind || change.kind === wanted.kind) &&
    (!wanted.group || change.group === Number(wanted.group)) &&
    has(change.path, wanted.path) &&
    has(change.function, wanted.function));
  matching.sort((a, b) => (b.function === wanted.function) - (a.function === wanted.function));
  byId("count").textContent = `${number(matching.length)} of ${number(changes.length)} changes`;
  byId("list").replaceChildren();
  showMore();
}

// One bar for each change, from the worst growth to the best gain. If there are too many, a bar stands for
// several neighbours, and shows the greatest. Heights go by the square root, so that small ones can be seen.
function chart(figure) {
  const by = (change) => change.growth[figure];
  const sorted = changes.filter(by).sort((a, b) => by(b) - by(a));
  if (sorted.length === 0) return [];
  const [worst, best] = [Math.max(0, by(sorted[0])), Math.min(0, by(sorted.at(-1)))];
  const percent = (value) => (100 * Math.sqrt(Math.abs(value))) / (Math.sqrt(worst) + Math.sqrt(-best));
  const each = Math.ceil(sorted.length / BARS);
  const bars = element("div", "chart");
  for (let start = 0; start < sorted.length; start += each) {
    const change = sorted.slice(start, start + each).reduce((a, b) => (Math.abs(by(b)) > Math.abs(by(a)) ? b : a));
    const fill = element("i", "");
    fill.style.height = `${percent(by(change))}%`;
    fill.style.top = `${percent(worst) - (by(change) > 0 ? percent(by(change)) : 0)}%`;
    const bar = element("button", trend(by(change)), fill);
    bar.title = `${signed(by(change))} ${change.function} (${change.path})`;
    Object.assign(bar.dataset, { path: change.path, function: change.function });
    bars.append(bar);
  }
  const grown = sorted.filter((change) => by(change) > 0).length;
  const end = (count, verb, extreme) =>
    element("span", trend(extreme), count ? `${number(count)} ${verb}, by up to ${number(Math.abs(extreme))}` : "");
  const ends = element("div", "ends", end(grown, "grew", worst), end(sorted.length - grown, "shrank", best));
  return [element("div", "card", element("div", "muted", `${figure}, function by function (square-root scale)`), bars, ends)];
}

// A button with `data-kind` and the like sets the filter to just that.
document.addEventListener("click", (event) => {
  const wanted = event.target.closest("button")?.dataset ?? {};
  if (Object.keys(wanted).length === 0) return;
  for (const name of ["kind", "group", "path", "function"]) filter.elements[name].value = wanted[name] ?? "";
  narrow();
  byId("browser").scrollIntoView();
});
filter.addEventListener("input", narrow);
filter.addEventListener("reset", () => setTimeout(narrow));
filter.addEventListener("submit", (event) => event.preventDefault());
byId("more").onclick = showMore;

byId("charts").append(...["instructions", "spills", "cost"].flatMap(chart));
narrow();
