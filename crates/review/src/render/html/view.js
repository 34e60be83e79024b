// The report's data, and the part of it that the address asks for.
"use strict";

/**
 * @typedef {{path: string, edits: ?string, changes: Change[]}} Test
 * @typedef {{index: number, test: Test, line: number, function: string, comment: ?string, prefixes: string[],
 *   kind: string, title: string, group: number, size: number, isUnseen: boolean, before: number[], after: number[],
 *   growth: number[], opcodes: [string, number][]}} Change
 * @typedef {{path?: string, function?: string, kind?: string, group?: string, change?: string}} Wanted
 * @typedef {{wanted: Wanted, tests: Set<Test>, changes: Change[], listed: Change[]}} View
 *   The summary is of `changes`, which only the path narrows. The list shows `listed`.
 */

/** @type {(id: string) => HTMLElement} */
const byId = (id) => document.getElementById(id);
const [report, allChanges] = JSON.parse(byId("report").textContent);
report.changes = allChanges;
for (const test of report.tests) test.changes = [];
for (const [index, change] of report.changes.entries()) {
  Object.assign(change, { index, test: report.tests[change.test] });
  change.test.changes.push(change);
}

/** @type {() => Wanted} */
const readAddress = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
/** @type {(wanted: Wanted) => string} */
const address = (wanted) => `#${new URLSearchParams(Object.entries(wanted).filter(([, value]) => (value ?? "") !== ""))}`;

/**
 * The items whose text is `exact`, or else those in whose text `part` occurs.
 * @type {<T>(items: T[], isExact: (item: T) => boolean, text: (item: T) => string, part: string) => T[]}
 */
function bestMatches(items, isExact, text, part) {
  const exact = items.filter(isExact);
  return exact.length > 0 ? exact : items.filter((item) => text(item).toLowerCase().includes(part.toLowerCase()));
}

/**
 * Reads a path as people paste it: from `git diff`, from lit, with a line, or with `@function`.
 * @type {(text: string) => {tests: Test[], line: number, name: string}}
 */
function findTests(text) {
  const bare = text.trim().replace(/^(diff --git .* |--- |\+\+\+ |.* :: )/, "");
  const [, spelt, line = 0, name = ""] = bare.match(/^(.*?)(?::(\d+)(?::\d+)?:?)?(?:(?:^|\s+)@(.*))?$/s);
  const path = spelt.replace(/^\.\/|\/$/g, "");
  const whole = (test) => report.folder + test.path;
  const holds = (name) => `${name}/`.startsWith(`${path}/`);
  const isExact = (test) => holds(test.path) || holds(whole(test)) || path.endsWith(`/${whole(test)}`);
  const exact = report.tests.filter(isExact);
  const hasFolders = (test) => `/${whole(test)}/`.includes(`/${path}/`);
  const tests = exact.length > 0 ? exact : bestMatches(report.tests, hasFolders, whole, path.replace(/^[ab]\//, ""));
  return { tests, line: Number(line), name };
}

/**
 * The changes of the function that holds a line, whose checks may start just below it.
 * @type {(test: Test, line: number) => Change[]}
 */
function changesAt(test, line) {
  const sorted = test.changes.toSorted((a, b) => a.line - b.line);
  const nearest = sorted.findLast((change) => change.line <= line + 1) ?? sorted[0];
  return test.changes.filter((change) => change.function === nearest.function);
}

/** @type {(wanted: Wanted) => View} */
function viewOf(wanted) {
  const { tests, line, name } = findTests(wanted.path ?? "");
  const changes = tests.flatMap((test) => test.changes);
  const named = (wanted.function || name).trim().replace(/^@|[(:].*$/g, "");
  const isNamed = (change) => change.function === named || change.function === wanted.function;
  const placed = line ? tests.flatMap((test) => changesAt(test, line)) : changes;
  const listed = bestMatches(placed, isNamed, (change) => change.function, named)
    .filter((change) => !wanted.kind || change.kind === wanted.kind)
    .filter((change) => !wanted.group || change.group === Number(wanted.group))
    // What is like nothing else comes first, and what is large before what is small.
    .sort((a, b) => Math.sign(a.group) - Math.sign(b.group) || b.size - a.size);
  const opened = report.changes[wanted.change];
  return { wanted, tests: new Set(tests), changes, listed: opened?.test ? [opened] : listed };
}
