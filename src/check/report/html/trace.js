// Steps through one block's trace, from barrier to barrier.

// In the order of diag::TraceAction.
const ACTIONS = [
  ["reads", "global"], ["writes", "global"], ["atomically updates", "global"],
  ["reads", "shared"], ["writes", "shared"], ["atomically updates", "shared"],
  ["barrier"], ["warp barrier"],
];
const STEPS_PER_LINE = 32;
const MOST_TILES = 8;

// Each phase but the last ends with its barrier.
function phasesOf({ steps, names }) {
  const phases = [[]];
  for (const [action, thread, file, line, variable, offset, bytes, value] of steps) {
    const [verb, space] = ACTIONS[action];
    phases.at(-1).push(
      { verb, space, thread, file: names[file], line, variable: names[variable], offset, bytes, value });
    if (verb === "barrier") phases.push([]);
  }
  return phases;
}

function sentence({ verb, space, thread, variable, offset, bytes, value }, [width, height, depth]) {
  if (verb === "barrier") return `barrier: ${counted(bytes, "thread")} must arrive before any goes on`;
  if (verb === "warp barrier")
    return `warp barrier: ${counted(bytes, "lane")} of warp ${Math.floor(thread / 32)}`;
  const who = height * depth === 1 ? thread
    : `(${thread % width},${Math.floor(thread / width) % height},${Math.floor(thread / width / height)})`;
  const element = offset % bytes === 0 ? `[${offset / bytes}]` : ` at byte ${offset}`;
  return `thread ${who} ${verb} ${space} ${variable}${element} = ${value}`;
}

function phaseSteps(phase, trace, sources) {
  const byLine = new Map();
  for (const step of phase) {
    const key = placeName(step) + (step.verb === "barrier");
    if (!byLine.has(key)) byLine.set(key, []);
    byLine.get(key).push(step);
  }
  return html("div", { class: "steps", tabindex: 0, role: "group", "aria-label": "Steps" },
    phase.length === 0 && "No accesses.",
    [...byLine.values()].map((steps) => [
      html("pre", { title: placeName(steps[0]) },
        `${steps[0].line || "?"}  ${sources.text(steps[0])?.trim() ?? ""}`),
      steps.slice(0, STEPS_PER_LINE).map((step) => html("p", {}, sentence(step, trace.block_size))),
      steps.length > STEPS_PER_LINE &&
        html("p", { class: "quiet" }, `… and ${counted(steps.length - STEPS_PER_LINE, "more step")}`),
    ]));
}

// The array as the last of `phases` leaves it.
function phaseTile(tile, phases) {
  const values = new Map();
  const [read, written] = [new Set(), new Set()];
  for (const phase of phases) {
    for (const step of phase) {
      if (step.space !== "shared" || step.variable !== tile.name) continue;
      if (phase === phases.at(-1))
        touch(step.verb === "reads" ? read : written, tile, step.offset, step.bytes);
      if (step.verb === "reads") continue;
      const elements = new Set();
      touch(elements, tile, step.offset, step.bytes);
      for (const index of elements)
        values.set(index, step.bytes === tile.element_bytes ? step.value : undefined);
    }
  }
  const tone = (index) => {
    if (written.has(index)) return read.has(index) ? "both" : "first";
    if (read.has(index)) return "second";
    return values.has(index) ? "held" : "";
  };
  const [focus = 0] = [...written, ...read];
  return tileFigure(tile, focus, (index) => ({ tone: tone(index), value: values.get(index) }));
}

function showTrace(section, trace, kernel, sources) {
  if (!trace) {
    replace(section, html("h2", {}, "Trace"), html("p", { class: "quiet" },
      "This kernel has none. One block of each of a run's first 16 launches is traced."));
    return;
  }
  const phases = phasesOf(trace);
  // A dynamic array is listed once for each size that it had, the largest last.
  const tiles = [...new Map(kernel.tiles.map((tile) => [tile.name, tile])).values()];
  const [position, body] = [html("span", { id: "phase", class: "quiet", role: "status" }), html("div")];
  let at = 0;
  const previous = html("button", { type: "button", click: () => go(at - 1) }, "← Previous");
  const next = html("button", { type: "button", click: () => go(at + 1) }, "Next barrier →");

  function go(to) {
    if (to < 0 || to >= phases.length) return;
    at = to;
    const isLast = at === phases.length - 1;
    previous.setAttribute("aria-disabled", at === 0);
    next.setAttribute("aria-disabled", isLast);
    const end = !isLast ? `the barrier at line ${phases[at].at(-1).line}`
      : trace.omitted > 0 ? `where the trace is cut, ${counted(trace.omitted, "step")} early` : "the end";
    replace(position, `phase ${at + 1} of ${phases.length}: up to ${end}`);
    replace(body, html("div", { class: "phase" },
      tiles.length > 0 && html("div", {},
        html("div", { class: "tiles" },
          tiles.slice(0, MOST_TILES).map((tile) => phaseTile(tile, phases.slice(0, at + 1)))),
        legend(["first", "written"], ["second", "read"], ["both", "both"],
          ["held", "written earlier"], ["", "never written"]),
        tiles.length > MOST_TILES && html("p", { class: "quiet" },
          `… and ${counted(tiles.length - MOST_TILES, "more array")}`)),
      phaseSteps(phases[at], trace, sources)));
  }

  const keydown = (event) => {
    if (event.key === "ArrowLeft") go(at - 1);
    if (event.key === "ArrowRight") go(at + 1);
  };
  replace(section, html("div", { keydown },
    html("h2", {}, `Trace of block (${trace.block_index}) in launch ${trace.launch + 1}`,
      previous, next, position),
    body));
  go(0);
}
