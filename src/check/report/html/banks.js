// Draws a request: 32 lanes above, 32 banks below, and a row under the banks for each wavefront.

const BANKS = 32;

// Lanes that want one word share a cell. In each group, a bank serves one word per wavefront.
function landings({ offsets, group }) {
  const cells = [];
  let firstRow = 0;
  for (let first = 0; first < offsets.length; first += group) {
    const byWord = new Map();
    const depths = new Array(BANKS).fill(0);
    for (let lane = first; lane < first + group; ++lane) {
      if (offsets[lane] === null) continue;
      const word = Math.floor(offsets[lane] / 4);
      const bank = word % BANKS;
      if (!byWord.has(word)) {
        const depth = depths[bank]++;
        byWord.set(word, { bank, row: firstRow + depth, waits: depth > 0, lanes: [] });
      }
      byWord.get(word).lanes.push(lane);
    }
    cells.push(...byWord.values());
    firstRow += Math.max(...depths);
  }
  return cells;
}

function bankDrawing(request) {
  const [left, pitch, lanesBottom, banksTop] = [46, 18, 14, 52];
  const cells = landings(request);
  const rows = Math.max(...cells.map((cell) => cell.row)) + 1;
  const rowPitch = rows > 16 ? 6 : 13;
  const span = Math.ceil(request.width / 4);
  const x = (column) => left + column * pitch;
  const middle = (column) => x(column) + (pitch - 2) / 2;
  const y = (row) => banksTop + 14 + row * rowPitch;
  const label = (top, text) => svg("text", { x: left - 5, y: top, class: "label" }, text);
  const bend = (lanesBottom + banksTop) / 2;

  const lanePicture = (lane, bank) => [
    svg("rect", { x: x(lane), y: 0, width: pitch - 2, height: lanesBottom, rx: 3, class: "lane" }),
    svg("text", { x: middle(lane), y: 10, class: "inside" }, lane),
    svg("path", { d: `M${middle(lane)} ${lanesBottom} C${middle(lane)} ${bend} ` +
                     `${middle(bank)} ${bend} ${middle(bank)} ${banksTop}` }),
  ];
  const cellPicture = ({ bank, row, waits, lanes }) =>
    svg("g", { class: waits ? "bad" : "first", "data-bank": bank, "data-wavefront": row },
      svg("title", {}, `lane ${lanes.join(", ")}: bank ${bank}, wavefront ${row + 1}`),
      lanes.map((lane) => lanePicture(lane, bank)),
      svg("rect", { x: x(bank), y: y(row), width: span * pitch - 2, height: rowPitch - 1, rx: 2 }),
      rowPitch > 10 && svg("text", { x: middle(bank + (span - 1) / 2), y: y(row) + 9, class: "inside" },
        lanes[0], lanes.length > 1 && "+"));

  const banksUsed = new Set(cells.map((cell) => cell.bank)).size * span;
  return drawing(x(BANKS), y(rows) + 4,
    `The lanes land on ${counted(banksUsed, "bank")} and take ${counted(rows, "wavefront")}`,
    label(10, "lane"), label(banksTop + 10, "bank"), label(y(0) + 9, "wave 1"),
    rows > 1 && label(y(rows) - 3, rows),
    range(BANKS).map((bank) => [
      svg("text", { x: middle(bank), y: banksTop + 10 }, bank),
      svg("rect", { x: x(bank), y: y(0), width: pitch - 2, height: rows * rowPitch - 1, rx: 2 }),
    ]),
    cells.map(cellPicture));
}

function bankFigure(title, request) {
  const tone = request.wavefronts > request.ideal ? "error" : "clean";
  return html("figure", { class: "banks" },
    html("figcaption", {}, title, ": ",
      html("b", { class: tone }, counted(request.wavefronts, "wavefront"))),
    bankDrawing(request));
}

// One line's worst request to one array, before and after each proposal.
function bankPictures({ variable, writes, request, proposed }) {
  const after = html("div");
  const buttons = proposed.map(({ instruction }, index) =>
    html("button", { type: "button", click: () => show(index) }, prose(instruction)));
  function show(chosen) {
    buttons.forEach((button, index) => button.setAttribute("aria-pressed", index === chosen));
    replace(after, bankFigure("After", proposed[chosen].request));
  }
  if (proposed.length > 0) show(0);
  return [
    html("h3", {}, writes ? "Writing " : "Reading ", html("code", {}, variable),
      html("span", { class: "quiet" }, ` (the worst request; ${counted(request.width, "byte")} a lane)`)),
    bankFigure(proposed.length > 0 ? "Before" : "As it is", request),
    request.wavefronts > request.ideal &&
      legend(["first", "served at once"], ["bad", "waits for its bank"]),
    proposed.length > 0 && [html("div", { class: "choices" }, buttons), after],
  ];
}
