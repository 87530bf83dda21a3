// The panel shows what the address names, so all that it can show has a link.

function findingViews(found) {
  const place = (finding) => (finding.status === "new" ? 0 : 100) + kindNames.indexOf(finding.kind);
  const sorted = [...found].sort((a, b) => place(a) - place(b));
  // Cells that share the work share a finding.
  const distinct = [...groupBy(sorted, (finding) => finding.id).values()];
  return distinct.map(([finding], index) => findingView(finding, index === 0));
}

function squarePanel(adapter, family, cell) {
  const column = data.columns.find((each) => each.adapter === adapter && each.cells.includes(cell));
  if (!column) return null;
  const found = inSquare(column.cells, adapter, family);
  const cases = data.cases.find((entry) => keyOf(...entry.slice(0, 3)) === keyOf(cell, adapter, family))?.[3];
  const declared = data.declared.filter((each) => each.cell === cell && each.adapter === adapter && each.family === family);
  const skipped = data.notRun.filter((each) =>
    each.cell === cell && [adapter, ""].includes(each.adapter) && (!each.families.length || each.families.includes(family)));
  return [`${family} on ${adapter} ${column.label}`, [
    el("p", { class: "soft" }, cases ? count(cases, "case") : found.length ? "Found" : "Not run", ` in ${column.cells.join(", ")}`),
    column.outcomes.get(family) === "exact" && el("p", null, mark("exact"),
      data.classes.exact[1] === "exact" ? " Every case came back the same." : " Nothing new was found."),
    findingViews(found),
    declared.map((each) => el("p", null, mark("declared"), " Declared: ", el("code", null, each.detail),
      el("span", { class: "soft" }, ` ${count(each.cases, "case")}. Source: ${each.source}`))),
    skipped.map((each) => el("p", { class: "soft" }, `Not run${each.routes.length ? ` (${each.routes.join(", ")})` : ""}: ${each.reason}`)),
  ]];
}

// The title and content for an address, or null if this run has no such thing.
function panelFor({ finding: id, fault: lead, adapter, family, writer, cell }) {
  if (family !== undefined) return squarePanel(adapter, family, cell);
  if (writer !== undefined) {
    const found = findings.filter((each) => each.adapter === adapter && each.writer === writer && each.cell === cell);
    const none = "The record holds no finding for these reads.";
    return [`${adapter}: written in ${writer}, read in ${cell}`, found.length ? findingViews(found) : el("p", null, none)];
  }
  const named = everything.filter((each) => each.id === (id ?? lead));
  const finding = named.find((each) => each.cell === cell) ?? named[0];
  if (!finding) return null;
  if (id) return [`${finding.family} on ${finding.adapter}`, findingView(finding, true)];
  const fault = data.faults.find((each) => each.all.some((index) => everything[index] === finding));
  return [faultTitle(finding), findingViews([finding, ...fault.all.map((index) => everything[index])])];
}

function faultTitle(finding) {
  return regressions.get(finding.regression)?.title ?? `${headline(finding.kind)}: ${finding.detail}`;
}

function showPanel() {
  const route = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  if (!route.finding && !route.fault && route.adapter === undefined) return $("panel").close();
  const [title, content] = panelFor(route) ?? ["Not in this run", el("p", null, "The link may be from another run.")];
  $("panel-title").textContent = title;
  $("panel-body").replaceChildren(el("div", null, content));
  if (!$("panel").open) $("panel").showModal();
  $("panel").scrollTop = 0;
}

function closePanel() {
  history.pushState(null, "", location.href.split("#")[0]);
  $("panel").close();
}

addEventListener("hashchange", showPanel);
$("close").onclick = closePanel;
$("panel").oncancel = closePanel;
$("panel").onclick = (event) => event.target === $("panel") && closePanel();
