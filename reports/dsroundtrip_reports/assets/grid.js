// The grid of families against adapters and versions.

// A square shows the worst of ordinary use, whatever the filters. A dot says that another use does harm.
function square(column, family, filter) {
  const found = inSquare(column.cells, column.adapter, family);
  const outcome = column.outcomes.get(family) ?? "not run";
  const special = worstOf(found.filter((finding) => !finding.ordinary && !MILD.includes(finding.severity)));
  const isNew = data.gated && found.some((finding) => finding.status === "new");
  const words = [data.classes[outcome][1], special && `${special} in another use`, isNew && "new"].filter(Boolean).join(", ");
  // A square that the filter leaves out fades. It must not pass for exact.
  const classes = ["mark", outcome.replace(" ", "-"), special && "special", isNew && "new", filter.narrows && !found.some(filter.accepts) && "faded"];
  return el("a", {
    class: classes.filter(Boolean).join(" "),
    href: link({ adapter: column.adapter, family, cell: column.cells[0] }),
    title: `${family} on ${column.adapter} ${column.label}: ${words}`,
    "aria-label": words,
    tabindex: -1,
  }, data.classes[outcome][0]);
}

function drawGrid(filter) {
  const columns = data.columns.filter(filter.showsColumn);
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
        el("th", { class: "family", scope: "row", title: aboutFamily(family) }, family, el("span", { class: "soft" }, summaries.get(family))),
        columns.map((column) => el("td", { class: edge(column) }, square(column, family, filter)))))));
  $("grid").className = columns.length <= 18 && innerWidth > 760 ? "roomy" : "";
  $("grid").replaceChildren(head, ...bodies);
  $("grid").querySelector("a")?.setAttribute("tabindex", 0);
  keepHeadingInView();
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

// A frame that scrolls sideways keeps `position: sticky` from seeing the page scroll, so there the heading is moved.
function keepHeadingInView() {
  const [grid, head] = [$("grid"), $("grid").tHead];
  if (!head) return;
  const fits = grid.offsetWidth <= grid.parentElement.clientWidth;
  const hidden = Math.min(-grid.getBoundingClientRect().top, grid.offsetHeight - head.offsetHeight);
  grid.parentElement.classList.toggle("fits", fits);
  head.style.translate = fits || hidden < 0 ? "" : `0 ${hidden}px`;
}

// Nor may the focus slip under the heading, or under the families' names.
$("grid").addEventListener("focusin", ({ target }) => {
  if (!target.matches(":focus-visible")) return;
  target.scrollIntoView({ block: "nearest", inline: "nearest" });
  const box = target.getBoundingClientRect();
  scrollBy(0, Math.min(box.top - $("grid").tHead.offsetHeight - 6, 0));
  const names = target.closest("tr").querySelector(".family").getBoundingClientRect();
  $("grid").parentElement.scrollBy(Math.min(box.left - names.right - 6, 0), 0);
  keepHeadingInView();
});
addEventListener("scroll", keepHeadingInView, { passive: true });
const resized = new ResizeObserver(keepHeadingInView);
resized.observe($("grid"));
resized.observe($("results"));
