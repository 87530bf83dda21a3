// The grid of families against adapters and versions.

function square(column, family, filter) {
  const all = inSquare(column.cells, column.adapter, family);
  const found = all.filter(filter.accepts);
  const outcome = kindNames.find((kind) => found.some((f) => f.kind === kind)) ?? column.outcomes.get(family) ?? "not run";
  const isNew = data.gated && found.some((finding) => finding.status === "new");
  const name = data.classOf[outcome];
  const words = data.kinds[outcome]?.headline ?? outcome;
  return el("a", {
    // A square that the filter leaves out fades. It must not pass for exact.
    class: `mark ${name}${isNew ? " new" : ""}${filter.narrows && !found.length ? " faded" : ""}`,
    href: link({ adapter: column.adapter, family, cell: column.cells[0] }),
    title: `${family} on ${column.adapter} ${column.label}: ${words}${isNew ? ", new" : ""}`,
    "aria-label": `${words}${isNew ? ", new" : ""}`,
    tabindex: -1,
  }, data.classes[name][0]);
}

function drawGrid(filter) {
  const columns = data.columns.filter((column) => filter.library === "*" || column.library === filter.library);
  const adapters = groupBy(columns, (column) => column.adapter);
  const edge = (column) => (adapters.get(column.adapter)[0] === column ? "first" : "");
  const corner = () => [el("td", { class: "group" }), el("td", { class: "corner" })];
  const head = el("thead", null,
    el("tr", null, corner(), [...adapters].map(([adapter, own]) =>
      el("th", { class: "adapter first", colspan: own.length, scope: "colgroup" }, el("span", null, adapter.replace("-", "-\n"))))),
    el("tr", null, corner(), columns.map((column) =>
      el("th", { class: `version ${edge(column)}`, scope: "col", title: column.cells.map(versionsOf).join("\n") },
        el("span", null, column.label)))));
  const bodies = data.families.map(([group, families]) =>
    el("tbody", null, families.map((family, index) =>
      el("tr", null,
        !index && el("th", { class: "group", rowspan: families.length, scope: "rowgroup" }, data.families.length > 1 && group),
        el("th", { class: "family", scope: "row" }, family),
        columns.map((column) => el("td", { class: edge(column) }, square(column, family, filter)))))));
  $("grid").className = columns.length <= 18 && innerWidth > 760 ? "roomy" : "";
  $("grid").replaceChildren(head, ...bodies);
  $("grid").querySelector("a")?.setAttribute("tabindex", 0);
}

// The grid is one tab stop, and the arrow keys move within it.
$("grid").onkeydown = (event) => {
  const step = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[event.key];
  if (!step || event.altKey || event.metaKey) return;
  const rows = [...$("grid").querySelectorAll("tbody tr")];
  const row = event.target.closest("tr");
  const across = [...row.querySelectorAll("a")].indexOf(event.target);
  const next = rows[rows.indexOf(row) + step[0]]?.querySelectorAll("a")[across + step[1]];
  event.preventDefault();
  if (!next) return;
  $("grid").querySelector('[tabindex="0"]').tabIndex = -1;
  next.tabIndex = 0;
  next.focus();
};

const fitGrid = new ResizeObserver(() => {
  const frame = $("grid").parentElement;
  frame.classList.toggle("fits", $("grid").offsetWidth <= frame.clientWidth);
});
fitGrid.observe($("grid"));
fitGrid.observe($("results"));
