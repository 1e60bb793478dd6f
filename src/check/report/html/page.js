// Joins the parts: a finding chooses a kernel and a line, and a line chooses the detail.

const report = JSON.parse(byId("data").textContent);
const sources = new Sources(report.sources);
const diagnostics = [
  ...report.findings,
  ...report.incomplete.map((reason) => ({ ...reason, severity: "warning", kind: "incomplete" })),
];
const findingList = new Listbox(byId("findings"));
const sourceList = new Listbox(byId("source"));
let shown; // the kernel's index, diagnostics and notable lines

const headline = ({ severity, kind, message }) => [
  html("span", { class: `badge ${severity}` }, kind === "incomplete" ? kind : `${severity}: ${kind}`),
  prose(message),
];

function explanation(diagnostic) {
  const item = (kind) => (text) => html("li", { class: kind }, prose(text));
  return html("article", {}, html("p", {}, headline(diagnostic)),
    html("ul", {},
      !diagnostic.race && diagnostic.accesses.filter(({ label, chain }) => label && !chain)
        .map(({ line, label }) => item("note")(line ? `line ${line}: ${label}` : label)),
      diagnostic.accesses.filter(({ chain }) => chain)
        .map(({ label, chain }) => item("note")(`${label}: ${chain}`)),
      diagnostic.notes.map(item("note")), diagnostic.help.map(item("help"))),
    diagnostic.race && racePicture(diagnostic.race));
}

// `first` is the diagnostic that was asked for, if one was.
function showLine(notable, first) {
  const here = shown.diagnostics.filter((diagnostic) =>
    diagnostic !== first && notable && diagnostic.locations.some((location) => isAt(location, notable)));
  first ??= here.shift();
  sourceList.mark(notable?.row);
  findingList.mark(first?.option);
  const text = notable && sources.text(notable)?.trim();
  const counts = notable?.counts;
  replace(byId("detail"),
    notable && html("h2", {}, placeName(notable)),
    text && html("pre", {}, text),
    first && explanation(first),
    counts?.banks.map(bankPictures),
    here.map(explanation),
    counts && [html("h3", {}, "This line in all"), countsTable(counts)],
    !notable && !first && html("p", { class: "quiet" }, "No line touched memory."));
}

function showKernel(index) {
  if (shown?.index === index) return;
  const kernel = report.kernels[index];
  const own = diagnostics.filter((diagnostic) => diagnostic.kernel === index);
  shown = { index, diagnostics: own, files: notableLines(kernel?.lines ?? [], own) };
  byId("kernel").value = index;
  replace(byId("totals"), kernel && kernelTotals(kernel));
  replace(byId("source"), sourceRows(shown.files, sources, showLine));
  showTrace(byId("trace"), kernel && report.traces.find((trace) => trace.kernel === index),
    kernel, sources);
}

function showHottestLine(index) {
  showKernel(index);
  const lines = [...shown.files.values()].flatMap((file) => [...file.values()]);
  const heat = (of, { counts }) => (counts ? of(counts) : 0);
  lines.sort((a, b) =>
    heat(wavefrontsOf, b) - heat(wavefrontsOf, a) || heat(sectorsOf, b) - heat(sectorsOf, a));
  showLine(lines[0]);
}

function showDiagnostic(diagnostic) {
  showKernel(diagnostic.kernel);
  const [place] = diagnostic.locations;
  showLine(place && shown.files.get(place.file).get(place.line), diagnostic);
}

function switchTheme() {
  const style = document.documentElement.style;
  const isDark = style.colorScheme
    ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

document.title = `smemkit check ${report.subject}`;
replace(byId("subject"), report.subject);
replace(byId("conclusion"), html("span", { class: `badge ${report.verdict}` }, report.verdict),
  report.conclusion, html("span", { class: "quiet" }, `, on a simulated ${report.arch}`));
byId("theme").addEventListener("click", switchTheme);

for (const diagnostic of diagnostics) {
  diagnostic.option = Listbox.option(html("div", {}, headline(diagnostic)),
    () => showDiagnostic(diagnostic));
}
replace(byId("findings"), diagnostics.map(({ option }) => option));
const omitted = [
  [report.omitted.findings + report.omitted.incomplete, "more finding"],
  [report.omitted.kernels, "more kernel"],
].filter(([count]) => count > 0).map(([count, noun]) => counted(count, noun));
replace(byId("omitted"), omitted.length > 0
  ? `The page has no room for ${omitted.join(" and ")}; --json lists everything.`
  : diagnostics.length === 0 && "None.");
replace(byId("remarks"), report.remarks.map((remark) => html("p", { class: "quiet" }, prose(remark))));

replace(byId("kernel"), report.kernels.map(({ name }, index) => html("option", { value: index }, name)));
byId("kernel").addEventListener("change", (event) => showHottestLine(Number(event.target.value)));
if (diagnostics.length > 0) showDiagnostic(diagnostics[0]);
else showHottestLine(0);
