// Builds elements, and shows one change side by side.

const ROWS_AT_ONCE = 60;
const CLASSES = { s: "same", r: "renamed", m: "moved", c: "changed" };
const rowLines = byId("rows").textContent.split("\n");

/**
 * Strings become text nodes, so nothing from a test is ever read as markup.
 * @type {(tag: string, className: string, ...children: (Node | string)[]) => HTMLElement}
 */
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

/** @type {(wanted: Wanted, ...children: (Node | string)[]) => HTMLElement} */
const link = (wanted, ...children) => Object.assign(element("a", "", ...children), { href: address(wanted) });
/** @type {(text: string) => HTMLElement} */
const code = (text) => element("code", "", text);
/** @type {(...children: (Node | string)[]) => HTMLElement} */
const muted = (...children) => element("span", "muted", ...children);
/** @type {(value: number) => string} */
const number = (value) => value.toLocaleString("en");
/** @type {(value: number, noun: string) => string} */
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
/** @type {(value: number) => string} */
const signed = (value) => (value > 0 ? "+" : "") + number(value);
/** @type {(value: number) => string} */
const trend = (value) => (value > 0 ? "up" : value < 0 ? "down" : "");
/** @type {(text: string) => (Node | string)[]} */
const withCode = (text) => text.split("`").map((part, index) => (index % 2 ? code(part) : part));
/** @type {(pieces: string[]) => HTMLElement[]} */
const spans = (pieces) => pieces.map((piece) => element("span", CLASSES[piece[0]], piece.slice(1)));
/** @type {(change: Change) => HTMLElement[]} */
const commentOf = (change) => (change.comment ? [element("p", "comment", change.comment)] : []);

/** @type {(growth: number[]) => HTMLElement[]} */
const growths = (growth) =>
  growth.flatMap((by, figure) => (by ? element("span", trend(by), ` · ${report.figures[figure]} ${signed(by)}`) : []));

/** @type {(row: ?[number, number, string[][]]) => HTMLElement} */
function tableRow(row) {
  if (!row) return element("tr", "gap", Object.assign(element("td", ""), { colSpan: 4 }));
  const [oldLine, newLine, [before, after = before]] = row;
  const cells = (side, line, pieces) => [
    element("td", "line", line ? String(Math.abs(line)) : ""),
    element("td", line < 0 ? `${side} suspect` : side, ...spans(pieces)),
  ];
  return element("tr", "", ...cells("old", oldLine, before), ...cells("new", newLine, after));
}

/** @type {(change: Change) => HTMLElement[]} */
function sides(change) {
  const [hunks] = JSON.parse(rowLines[change.index]);
  const rows = hunks.flatMap((hunk) => [null, ...hunk]).slice(1);
  const heads = ["Old", "New"].flatMap((side) => [
    element("th", "line", "Line"),
    element("th", "", `${side} ${report.isOfCompilers ? "output" : "file"}`),
  ]);
  const table = element("table", "sides", element("tr", "", ...heads));
  const more = element("button", "more");
  const extend = (limit) => {
    table.append(...rows.splice(0, limit).map(tableRow));
    more.textContent = `${count(rows.length, "more line")}`;
    more.hidden = rows.length === 0;
  };
  more.onclick = () => extend(20 * ROWS_AT_ONCE);
  // A link to one change must show the instruction that made it a suspect.
  extend(Math.max(ROWS_AT_ONCE, rows.findLastIndex((row) => row?.[0] < 0 || row?.[1] < 0) + 4));
  return [table, more];
}

/** @type {(change: Change, view: View) => HTMLElement} */
function card(change, { wanted: { path } }) {
  const { test } = change;
  const isOld = change.kind === "removed" && !report.isOfCompilers;
  const name = element("div", "",
    element("span", `kind ${change.kind}`, change.kind),
    element("b", "", link({ path, change: change.index }, code(change.function))),
    muted(` ${change.prefixes.join(", ")} · `),
    link({ path: test.path }, `${test.path}:${change.line}`),
    muted(isOld ? " of the old file" : "", test.edits ? ` · its ${test.edits} changed too` : ""));
  const group = change.group ? [link({ path, group: change.group }, `Group ${change.group}`), ": "] : [];
  const edit = element("p", "", ...group, ...withCode(change.title), ...growths(change.growth));
  return element("article", "card change", element("header", "", name, ...commentOf(change), edit), ...sides(change));
}
