// Keeps the page, the filter's boxes and the address in step. The address is the only state.

const CHANGES_AT_ONCE = 25;
const FIELDS = ["path", "function", "kind", "group"];
const filter = byId("filter");
const wholeHeadline = byId("headline").textContent;

/** @type {View | undefined} */
let shown;

/** @type {() => void} */
function showMore() {
  const list = byId("list");
  const next = shown.listed.slice(list.childElementCount, list.childElementCount + CHANGES_AT_ONCE);
  list.append(...next.map((change) => card(change, shown)));
  byId("more").hidden = list.childElementCount === shown.listed.length;
}

/**
 * Shows what the address asks for, and gives the heading that is then of interest.
 * @type {() => HTMLElement}
 */
function show() {
  const view = viewOf(readAddress());
  const { wanted, tests, changes, listed } = view;
  if (!shown || wanted.path !== shown.wanted.path) {
    const narrowed = `${count(changes.length, "change")} in ${count(tests.size, "test")} for ${wanted.path}`;
    byId("headline").textContent = wanted.path ? narrowed : wholeHeadline;
    for (const section of document.querySelectorAll("[data-section]")) {
      section.replaceChildren(...(tests.size > 0 ? SECTIONS[section.dataset.section](view) : []));
    }
  }
  shown = view;
  for (const name of FIELDS) {
    if (filter.elements[name].value !== (wanted[name] ?? "")) filter.elements[name].value = wanted[name] ?? "";
  }
  for (const name of ["kind", "group"]) {
    const present = new Set(changes.map((change) => String(change[name])));
    for (const option of filter.elements[name].options) option.disabled = option.value !== "" && !present.has(option.value);
  }
  byId("count").textContent = `${number(listed.length)} of ${count(report.changes.length, "change")}`;
  byId("count").href = location.hash || "#";
  byId("list").replaceChildren();
  showMore();
  const isOfList = Object.keys(wanted).some((name) => name !== "path") || listed.length < changes.length;
  return byId(isOfList ? "opened" : "headline");
}

/** @type {(heading: HTMLElement) => void} */
const reveal = (heading) => (heading.id === "headline" ? window.scrollTo(0, 0) : heading.scrollIntoView());

/** @type {(heading: HTMLElement) => void} */
function goTo(heading) {
  reveal(heading);
  heading.focus({ preventScroll: true });
}

history.scrollRestoration = "manual";
addEventListener("hashchange", () => goTo(show()));
// A link to the present address fires no event, and must still lead to its changes.
document.addEventListener("click", (event) => {
  const target = event.target.closest("a");
  if (target?.href !== location.href && target?.id !== "count") return;
  event.preventDefault();
  goTo(target.id === "count" ? byId("opened") : show());
});
filter.addEventListener("input", () => {
  history.replaceState(null, "", address(Object.fromEntries(new FormData(filter))));
  reveal(show());
});
filter.addEventListener("keydown", (event) => event.key === "Enter" && event.target.matches("input") && goTo(byId("opened")));
filter.addEventListener("submit", (event) => event.preventDefault());
byId("more").onclick = showMore;
const first = show();
if (first.id === "opened") goTo(first);
