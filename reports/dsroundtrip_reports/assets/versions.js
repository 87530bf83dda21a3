// Which versions have a finding's cause, and which were seen to be free of it.

const STOPS = ["refused", "unreadable", "crash", "hang"];

// In any family and, for a known fault of a library, through any adapter.
function isSameCause(one, other) {
  const isOfLibrary = one.regression && libraryOf.get(one.adapter) && libraryOf.get(other.adapter);
  return one.title === other.title && !one.writer === !other.writer && (one.adapter === other.adapter || isOfLibrary);
}

// Whether the finding's cases ran in another cell, and got far enough there to show it.
function couldShowIn(cell, finding) {
  const { adapter, family, routes } = finding;
  const cases = (name) => casesRun.get(keyOf(name, adapter, family)) ?? 0;
  const skips = (route) => data.notRun.some((each) => each.cell === cell && each.adapter === adapter && each.routes.includes(route));
  if (!cases(cell) || cases(cell) < cases(finding.cell) || routes.every(skips)) return false;
  const hides = (other) => STOPS.includes(other.kind)
    ? other.ordinary || (!finding.ordinary && other.routes.some((route) => routes.includes(route)))
    : other.ordinary && !finding.ordinary && !MILD.includes(other.severity);
  // A failure that both cells have did not hide it in the one that shows it.
  const beside = (other) => inSquare([finding.cell], adapter, family).find((own) => own.title === other.title)?.cases ?? 0;
  const hiding = inSquare([cell], adapter, family).filter(hides);
  return hiding.reduce((sum, other) => sum + Math.max(other.cases - beside(other), 0), 0) < finding.cases;
}

// Two lists of versions, as text.
function versionsWith(finding) {
  const cells = [...cellVersions.keys()];
  const showing = new Set(everything.filter((other) => isSameCause(finding, other)).map((other) => other.cell));
  const isFree = (cell) => !showing.has(cell) && !knownFaults.get(cell)?.includes(finding.regression) && couldShowIn(cell, finding);
  const free = finding.status === "discovery" ? [] : cells.filter(isFree);
  const having = cells.filter((cell) => showing.has(cell) || knownFaults.get(cell)?.includes(finding.regression));
  const library = libraryOf.get(finding.adapter);
  // The adapter's own library says enough, unless another package makes the difference.
  const short = (cell) => mainPackages.get(cell)?.includes(library) ? `${library} ${packagesOf.get(cell).get(library)}` : versionsOf(cell);
  const inFull = (cell) => releasesOf.get(cell)?.join(", ") || cell;
  const name = [short, versionsOf, inFull].find((by) => !free.some((cell) => having.map(by).includes(by(cell)))) ?? ((cell) => cell);
  const list = (names) => unique(names.map(name)).join(name === short ? ", " : "; ");
  return { seen: list(unique([...cells.filter((cell) => showing.has(cell)), finding.cell])), spared: list(free) };
}
