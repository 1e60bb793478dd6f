// A kernel's totals, and its source with the heat of each line.

const CONTEXT_LINES = 8;

const wavefrontsOf = (counts) => counts.shared_load.wavefronts + counts.shared_store.wavefronts;
const conflictsOf = (counts) => counts.shared_load.conflicts + counts.shared_store.conflicts;
const sectorsOf = (counts) => counts.global_load.sectors + counts.global_store.sectors;
const isAt = (a, b) => a.file === b.file && a.line === b.line;
const placeName = ({ file, line }) => (line ? `${file}:${line}` : "an unknown line");

class Sources {
  constructor(files) {
    this.files = new Map(files.map(({ file, lines }) => [file, new Map(lines)]));
  }

  text({ file, line }) {
    return this.files.get(file)?.get(line);
  }
}

function countsTable(counts) {
  const columns = ["requests", "elements", "sectors", "wavefronts", "conflicts"];
  const groups = ["global_load", "global_store", "shared_load", "shared_store"]
    .filter((group) => counts[group].requests > 0);
  return groups.length > 0 && html("table", {},
    html("tr", {}, html("th"), columns.map((column) => html("th", { scope: "col" }, column))),
    groups.map((group) => html("tr", {},
      html("th", { scope: "row" }, group.replace("_", " ") + "s"),
      columns.map((column) => {
        const value = counts[group][column];
        return html("td", { class: column === "conflicts" && value ? "error" : "" },
          value !== undefined && number(value));
      }))));
}

function kernelTotals(kernel) {
  const shape = kernel.grid
    ? `grid ${kernel.grid.join("×")}, block ${kernel.block.join("×")}` : "of different shapes";
  const missing = kernel.line_count - kernel.lines.length;
  return [
    html("p", { class: "quiet" }, `${counted(kernel.launch_count, "launch", "launches")}, ${shape}, `,
      `${counted(kernel.shared_bytes, "byte")} of shared memory`,
      missing > 0 && `; the page has no room for the counts of ${counted(missing, "line")}`),
    countsTable(kernel),
  ];
}

// The lines that have counts or diagnostics, by file and number.
function notableLines(lines, diagnostics) {
  const files = new Map();
  const entry = ({ file, line }) => {
    if (!files.has(file)) files.set(file, new Map());
    if (!files.get(file).has(line)) files.get(file).set(line, { file, line });
    return files.get(file).get(line);
  };
  for (const counts of lines) entry(counts).counts = counts;
  for (const { locations, severity } of diagnostics)
    for (const location of locations) entry(location).severity ??= severity;
  return files;
}

// Returns the elements, and sets `row` in each of the notable lines.
function sourceRows(files, sources, choose) {
  const counts = [...files.values()].flatMap((lines) => [...lines.values()])
    .flatMap((line) => line.counts ?? []);
  const most = (measure) => counts.reduce((best, each) => Math.max(best, measure(each)), 1);
  const [mostWavefronts, mostSectors] = [most(wavefrontsOf), most(sectorsOf)];
  const compact = new Intl.NumberFormat("en-US", { notation: "compact" });
  const bar = (used, wasted, scale) =>
    html("span", { class: "bar", style: `--used:${100 * used / scale}%;--wasted:${100 * wasted / scale}%` },
      used > 0 && (used < 1e5 ? number(used) : compact.format(used)));

  function row(place, notable) {
    const [wavefronts, conflicts, sectors] =
      [wavefrontsOf, conflictsOf, sectorsOf].map((of) => (notable?.counts ? of(notable.counts) : 0));
    const share = Math.max(wavefronts, sectors) / Math.max(mostWavefronts, mostSectors);
    const element = html("div", { class: "line", style: `--share:${share}`, "data-line": place.line },
      bar(wavefronts, conflicts, mostWavefronts), bar(sectors, 0, mostSectors),
      html("span", { class: notable?.severity ?? "" }, notable?.severity && "●", place.line || "?"),
      html("span", {}, sources.text(place) ?? "(source not available)"));
    if (notable) notable.row = Listbox.option(element, () => choose(notable));
    return element;
  }

  return [...files].map(([file, lines]) => {
    const near = [...lines.keys()]
      .flatMap((line) => range(2 * CONTEXT_LINES + 1).map((step) => line + step - CONTEXT_LINES));
    const shown = [...new Set(near)].sort((a, b) => a - b)
      .filter((line) => lines.has(line) || sources.text({ file, line }) !== undefined);
    return [
      html("div", { class: "gap" }, file || "no line information: build with -lineinfo"),
      shown.map((line, index) => [
        index > 0 && line > shown[index - 1] + 1 && html("div", { class: "gap" }, "…"),
        row({ file, line }, lines.get(line)),
      ]),
    ];
  });
}
