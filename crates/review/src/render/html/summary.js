// The sections of the summary, each for the tests in view.

const BARS = 120;
const OUTLIERS = 3;
/** How many opcodes and folders are named. */
const NAMED = 7;
/** How many rows of a list show before the rest is unfolded. */
const UNFOLDED = 6;

/** @type {<T>(items: T[], value: (item: T) => number) => number} */
const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
/** @type {(change: Change) => boolean} */
const hasBothSides = (change) => change.kind !== "added" && change.kind !== "removed";
/** @type {(view: View, section: string) => object[]} */
const rowsInView = (view, section) =>
  report[section].map((row) => ({ ...row, test: report.tests[row.test] })).filter((row) => view.tests.has(row.test));

/** @type {(change: Change, view: View) => (Node | string)[]} */
function nameOf(change, view) {
  const mark = Object.assign(muted(change.test.edits ? " *" : ""), { title: `Its ${change.test.edits} changed too` });
  const name = link({ path: view.wanted.path, change: change.index }, code(change.function));
  return [name, muted(` ${change.prefixes.join(", ")} · ${change.test.path}`), mark];
}

/**
 * A heading and its rows, or nothing. The rows beyond the first few are built when they are unfolded.
 * @type {<T>(heading: HTMLElement, items: T[], show: (item: T) => HTMLElement, className?: string) => HTMLElement[]}
 */
function folded(heading, items, show, className = "") {
  if (items.length === 0) return [];
  const rows = (part) => element("div", className, ...part.map(show));
  const rest = items.slice(UNFOLDED);
  const details = element("details", "", element("summary", "", `${number(rest.length)} more`));
  details.addEventListener("toggle", () => details.append(rows(rest)), { once: true });
  return [heading, rows(items.slice(0, UNFOLDED)), ...(rest.length > 0 ? [details] : [])];
}

/** @type {(label: string, items: HTMLElement[]) => HTMLElement[]} */
const labelled = (label, items) => (items.length > 0 ? [element("p", "list", muted(label), ...items)] : []);

/** @type {(figure: number, changes: Change[]) => HTMLElement[]} */
function total(figure, changes) {
  const [before, after] = ["before", "after"].map((side) => sum(changes, (change) => change[side][figure]));
  if (before === 0 && after === 0) return [];
  const by = after - before;
  const percentage = before && by ? ` ${by > 0 ? "+" : ""}${((100 * by) / before).toFixed(1)}%` : "";
  const [up, down] = [1, -1].map((sign) => changes.filter((change) => sign * change.growth[figure] > 0).length);
  return [element("div", "card",
    element("div", "muted", report.figures[figure]),
    element("div", "figure", element("span", trend(by), signed(by)), element("small", "muted", percentage)),
    element("div", "", `${number(before)} → ${number(after)}`),
    element("div", "muted", `up in ${number(up)}, down in ${number(down)}`))];
}

/**
 * One bar for each change, from the worst growth to the best gain. If there are too many, a bar stands for several
 * neighbours, and shows the greatest. Heights go by the square root, so that small ones can be seen.
 * @type {(figure: number, view: View) => HTMLElement[]}
 */
function chart(figure, view) {
  const by = (change) => change.growth[figure];
  const sorted = view.changes.filter(by).sort((a, b) => by(b) - by(a));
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
    const title = `${signed(by(change))} ${change.function} (${change.test.path})`;
    // The keyboard reaches the extremes in the tables above, and would need a stop for each bar.
    const bar = link({ path: view.wanted.path, change: change.index }, fill);
    bars.append(Object.assign(bar, { title, className: trend(by(change)), tabIndex: -1 }));
  }
  const grown = sorted.filter((change) => by(change) > 0).length;
  const end = (changes, verb, extreme) =>
    element("span", trend(extreme), changes ? `${number(changes)} ${verb}, by up to ${number(Math.abs(extreme))}` : "");
  const ends = element("div", "ends", end(grown, "grew", worst), end(sorted.length - grown, "shrank", best));
  const caption = element("div", "muted", `${report.figures[figure]}, function by function (square-root scale)`);
  return [element("div", "card", caption, bars, ends)];
}

/** @type {(heading: string, sign: number, figures: number[], view: View) => HTMLElement[]} */
function extremes(heading, sign, figures, view) {
  const rows = figures.flatMap((figure) => {
    const by = (change) => sign * change.growth[figure];
    const sorted = view.changes.filter((change) => by(change) > 0).sort((a, b) => by(b) - by(a));
    // One function would otherwise fill the list with its prefixes.
    const functions = Map.groupBy(sorted, (change) => `${change.test.path} ${change.function}`);
    return [...functions.values().take(OUTLIERS)].map(([change]) => element("tr", "",
      element("td", `number ${trend(sign)}`, signed(change.growth[figure])),
      element("td", "", report.figures[figure]),
      element("td", "muted", `${number(change.before[figure])} → ${number(change.after[figure])}`),
      element("td", "name", ...nameOf(change, view))));
  });
  return rows.length > 0 ? [element("div", "", element("h2", "", heading), element("table", "outliers", ...rows))] : [];
}

/** @type {(group: {members: Change[], growth: number[]}, view: View) => HTMLElement} */
function groupCard({ members, growth }, view) {
  const example = members.reduce((a, b) => (rowLines[b.index].length < rowLines[a.index].length ? b : a));
  const [, sample] = JSON.parse(rowLines[example.index]);
  const line = ([sign, pieces]) => element("div", { "-": "old", "+": "new" }[sign] ?? "", `${sign} `, ...spans(pieces));
  const tests = new Set(members.map((change) => change.test)).size;
  return element("div", `card group ${example.kind}`,
    link({ path: view.wanted.path, group: example.group }, element("b", "", `${example.group}. `), ...withCode(example.title)),
    element("div", "muted", `${count(members.length, "change")} in ${count(tests, "test")}`, ...growths(growth)),
    ...commentOf(example),
    element("pre", "", ...sample.map(line)),
    element("div", "", ...nameOf(example, view)));
}

/** @type {Record<string, (view: View) => HTMLElement[]>} */
const SECTIONS = {
  failingChecks(view) {
    const checks = rowsInView(view, "failingChecks");
    const heading = element("h2", "up", `Hand-written checks that start to fail: ${number(checks.length)}`);
    return folded(heading, checks, ({ test, line, text, change }) => element("div", "",
      element("p", "", element("b", "", `${test.path}:${line} `), code(text)),
      ...(change === null ? [] : [card(report.changes[change], view)])));
  },

  failingCommands(view) {
    const commands = rowsInView(view, "failingCommands");
    const heading = element("h2", "up", `Commands that start to fail: ${number(commands.length)}`);
    return folded(heading, commands, ({ test, line, message, command }) => element("div", "",
      element("p", "", element("b", "", `${test.path}:${line} `), message), element("pre", "command", command)));
  },

  totals({ changes, wanted: { path } }) {
    const byKind = Map.groupBy(changes, (change) => change.kind);
    const kinds = report.kinds.filter((kind) => byKind.has(kind)).map((kind) => {
      const { length } = byKind.get(kind);
      const bar = link({ path, kind }, element("b", "", number(length)), ` ${kind}`);
      return Object.assign(bar, { className: `kind ${kind}`, style: `flex-grow: ${length}` });
    });
    const opcodes = [...Map.groupBy(changes.flatMap((change) => change.opcodes), ([opcode]) => opcode)]
      .map(([opcode, all]) => [opcode, sum(all, ([, by]) => by)])
      .filter(([, by]) => by)
      .sort(([, a], [, b]) => Math.abs(b) - Math.abs(a));
    const opcode = ([name, by]) => element("span", "", code(name), " ", element("span", trend(by), signed(by)));
    const folders = [...Map.groupBy(changes, (change) => change.test.path.replace(/[^/]*$/, ""))]
      .filter(([name, { length }]) => name && length < changes.length)
      .sort(([, a], [, b]) => b.length - a.length);
    const folder = ([name, { length }]) => link({ path: name }, `${name} `, element("b", "", number(length)));
    return [
      element("div", "kinds", ...kinds),
      element("div", "totals", ...report.figures.flatMap((_, figure) => total(figure, changes.filter(hasBothSides)))),
      ...labelled("opcodes", opcodes.slice(0, NAMED).map(opcode)),
      ...labelled("by folder", folders.slice(0, NAMED).map(folder)),
    ];
  },

  losses(view) {
    const losses = rowsInView(view, "losses");
    if (losses.length === 0) return [element("h2", "", "Lost coverage: none")];
    const heading = element("h2", "up", `Lost coverage: ${count(new Set(losses.map(({ test }) => test)).size, "test")}`);
    return folded(heading, losses, ({ test, cause, functions }) => element("p", "",
      functions ? link({ path: test.path, kind: "removed" }, test.path) : test.path,
      " ", muted(...withCode(cause), functions && ": "), code(functions.replace(/^(.{200}).+/s, "$1…"))));
  },

  flow(view) {
    const rows = rowsInView(view, "flow");
    const unseen = view.changes.filter((change) => change.isUnseen).length;
    const note = unseen ? [element("p", "muted", `The review did not look at ${count(unseen, "change")} of an unknown target.`)] : [];
    if (rows.length === 0) return [element("h2", "", "Data flow: no difference found"), ...note];
    const row = ({ change, suspects }) =>
      element("p", "", ...nameOf(report.changes[change], view), " ", code(suspects.join("  →  ")));
    return [...folded(element("h2", "up", `Data flow differs: ${count(rows.length, "change")}`), rows, row), ...note];
  },

  outliers(view) {
    // Reloads follow spills.
    const figures = [...report.figures.keys()].filter((figure) => report.figures[figure] !== "reloads");
    const tables = element("div", "columns",
      ...extremes("Worst growth", 1, figures, view), ...extremes("Best gains", -1, figures, view));
    const hasMark = [...tables.querySelectorAll("span[title]")].some((mark) => mark.textContent);
    const legend = hasMark ? [element("p", "muted", "* The test's code or RUN lines changed too.")] : [];
    return [tables, ...legend, element("div", "charts", ...figures.flatMap((figure) => chart(figure, view)))];
  },

  groups(view) {
    const grouped = Map.groupBy(view.changes.filter((change) => change.group && hasBothSides(change)), (change) => change.group);
    const groups = [...grouped.values()]
      .map((members) => ({ members, growth: report.figures.map((_, figure) => sum(members, (change) => change.growth[figure])) }))
      .sort((a, b) => b.members.length - a.members.length);
    const isWorse = (group) => group.growth.some((by) => by > 0);
    const rest = groups.splice(2).sort((a, b) => isWorse(b) - isWorse(a));
    const heading = element("h2", "", rest.some(isWorse) ? "Largest groups, and those that make code worse" : "Largest groups");
    return folded(heading, [...groups, ...rest], (group) => groupCard(group, view), "columns");
  },

  ungrouped({ changes, wanted: { path } }) {
    const { length } = changes.filter((change) => !change.group);
    return length > 0 ? [link({ path, group: "0" }, `In no group: ${count(length, "change")}`)] : [];
  },

  editedTests(view) {
    const tests = [...view.tests].filter((test) => test.edits);
    const heading = element("h2", "", `Tests whose code or RUN lines changed too: ${number(tests.length)}`);
    return folded(heading, tests, ({ path, edits, changes }) =>
      element("p", "", changes.length > 0 ? link({ path }, path) : path, " ", muted(edits)));
  },
};
