// The filters. They live in the address beside the open panel, so that a reload or a new tab shows the same view.

const controls = [...$("filters").elements].filter((control) => control.name);
const address = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const chosen = () => Object.fromEntries(controls.filter((control) => control.value).map((each) => [each.name, each.value]));
const link = (route) => "#" + new URLSearchParams({ ...chosen(), ...route });

function withoutFilters(route) {
  return Object.fromEntries(Object.entries(route).filter(([name]) => !controls.some((control) => control.name === name)));
}

function wordsOf(finding) {
  const entry = regressions.get(finding.regression);
  const { title, regression, message, adapter, family, kind, detail, when, place, remedy, severity } = finding;
  const parts = [title, regression, message, adapter, family, kind, detail, when, place, remedy, severity];
  return (finding.words ??= [...parts, entry?.cause, entry?.affected, ...finding.routes].join(" ").toLowerCase());
}

// A fault of pyarrow that shows through datasets belongs to both.
const librariesOf = (finding) => [ownerOf(finding.adapter), regressions.get(finding.regression)?.library];

function currentFilter() {
  const { q = "", library, version, severity, kind, use, status } = chosen();
  const is = (wanted, value) => !wanted || wanted === value;
  const hasVersion = (cell) => !version || (releasesOf.get(cell) ?? []).includes(version);
  const words = q.toLowerCase().split(/\s+/).filter(Boolean);
  const isInScope = (f) =>
    (!library || librariesOf(f).includes(library)) && hasVersion(f.cell) && is(use, f.ordinary ? "plain" : "special");
  return {
    // Library, version and use say what is asked about. The other filters only find causes, and make none milder.
    isInScope,
    narrows: Boolean(words.length || severity || kind || use || status),
    showsColumn: (column) => is(library, ownerOf(column.adapter)) && column.cells.some(hasVersion),
    accepts: (f) =>
      isInScope(f) && is(kind, f.kind) && is(status, f.status)
      && (severity === "silent" ? ["corrupts", "rounds"].includes(f.severity) : is(severity, f.severity))
      && words.every((word) => wordsOf(f).includes(word)),
  };
}

function fillFilters() {
  const present = (names, field) => names.filter((name) => everything.some((finding) => finding[field] === name));
  const versions = unique([...releasesOf.values()].flat()).sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  const choices = {
    library: unique([...data.owners, ...everything.flatMap(librariesOf)].filter(Boolean)),
    version: versions,
    severity: present(severityNames, "severity"),
    kind: present(Object.keys(data.kinds), "kind"),
    status: unique(["new", "known", ...everything.map((finding) => finding.status)]),
  };
  for (const [name, values] of Object.entries(choices)) {
    $("filters").elements[name].append(...values.map((value) => el("option", { value }, value)));
  }
}

// Says whether the address asks for other filters than the ones that are set.
function takeFiltersFromAddress() {
  const [before, wanted] = [link({}), address()];
  for (const control of controls) {
    control.value = wanted[control.name] ?? "";
    if (control.selectedIndex < 0) control.value = "";
  }
  return link({}) !== before;
}
