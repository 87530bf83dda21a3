// The filters and the list of faults.

const FAULTS_AT_ONCE = 20;
const filters = $("filters").elements;

function currentFilter() {
  const [library, kind, status] = ["library", "kind", "status"].map((name) => filters[name].value);
  const allows = (chosen, value) => chosen === "*" || chosen === value;
  return {
    library,
    narrows: kind !== "*" || status !== "*",
    accepts: (f) => allows(library, libraryOf.get(f.adapter)) && allows(kind, f.kind) && allows(status, f.status),
  };
}

function faultRow(fault, filter) {
  const found = [fault.lead, ...fault.all].map((index) => everything[index]).filter(filter.accepts);
  const [lead] = found;
  const entry = regressions.get(lead.regression);
  const about = [entry && headline(lead.kind), entry?.affected, fault.where, lead.place].filter(Boolean).join(" · ");
  return el("li", null, el("a", { href: link({ fault: lead.id, cell: lead.cell }) }, mark(lead.kind),
    el("span", null,
      el("b", null, faultTitle(lead), " ", statusTag(lead.status)),
      el("span", { class: "soft" }, about))));
}

function drawFaults(filter) {
  const faults = data.faults.filter((fault) => fault.all.some((index) => filter.accepts(everything[index])));
  const list = $("fault-list");
  const showMore = (number) => {
    const from = list.children.length;
    list.append(...faults.slice(from, from + number).map((fault) => faultRow(fault, filter)));
    $("more").hidden = list.children.length === faults.length;
  };
  list.replaceChildren();
  $("fault-count").textContent = faults.length ? `${faults.length.toLocaleString("en")}, worst first` : "none";
  $("more").onclick = () => showMore(5 * FAULTS_AT_ONCE);
  showMore(FAULTS_AT_ONCE);
}

function draw() {
  const filter = currentFilter();
  drawGrid(filter);
  drawFaults(filter);
}

const choices = {
  library: unique(libraryOf.values()),
  kind: kindNames.filter((kind) => everything.some((finding) => finding.kind === kind)),
  status: unique(["new", "known", ...everything.map((finding) => finding.status)]),
};
for (const [name, values] of Object.entries(choices)) {
  filters[name].append(...values.map((value) => el("option", { value }, value || "your own")));
}
for (const button of document.querySelectorAll("[data-copy]")) {
  button.onclick = () => copy(button, button.previousElementSibling);
}
$("filters").onchange = draw;
$("new-legend").hidden = !data.gated || !findings.some((finding) => finding.status === "new");
$("trouble").remove();
draw();
showPanel();
document.body.dataset.ready = "";
