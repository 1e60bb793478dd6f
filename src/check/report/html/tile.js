// Draws an array as a grid of its elements.

const MOST_ROWS = 48;
const MOST_COLUMNS = 72;

// Adds the elements that hold `bytes` bytes at `offset` to the set `elements`.
function touch(elements, tile, offset, bytes) {
  const size = tile.element_bytes;
  for (let index = Math.floor(offset / size); index * size < offset + bytes; ++index)
    elements.add(index);
}

// `cell(index)` gives an element's tone and value. Of a large array, only the part around the
// element `focus` is drawn.
function tileFigure(tile, focus, cell) {
  const count = Math.ceil(tile.bytes / tile.element_bytes);
  const columns = tile.row_bytes ? Math.ceil(tile.row_bytes / tile.element_bytes) : Math.min(count, 32);
  const rows = Math.ceil(count / columns);
  const around = (at, total, most) => {
    const first = Math.max(0, Math.min(at - most / 2, total - most));
    return range(Math.min(total, most)).map((index) => first + index);
  };
  const shownRows = around(Math.floor(focus / columns), rows, MOST_ROWS);
  const shownColumns = around(focus % columns, columns, MOST_COLUMNS);
  const showsValues = columns <= 16 && rows <= 16;
  const [width, height] = showsValues ? [34, 18] : columns > 40 ? [8, 8] : [12, 11];
  const left = 8 + 6 * String(count).length;

  const element = (row, y, column, x) => {
    const index = row * columns + column;
    if (index >= count) return null;
    const { tone = "", value } = cell(index);
    const place = { x: left + x * width, y: 12 + y * height };
    const name = tile.row_bytes ? `[${row}][${column}]` : `[${index}]`;
    return svg("g", { class: tone, "data-element": index },
      svg("title", {}, tile.name, name, value !== undefined && ` = ${value}`),
      svg("rect", { ...place, width: width - 1, height: height - 1, rx: 1 }),
      showsValues && value !== undefined &&
        svg("text", { x: place.x + width / 2, y: place.y + 12, class: "inside" }, briefValue(value)));
  };
  const every = showsValues ? 1 : 4;
  const isWhole = shownRows.length === rows && shownColumns.length === columns;
  return html("figure", { class: "tile" },
    html("figcaption", {}, html("code", {}, tile.name || "memory"), html("span", { class: "quiet" },
      ` ${isWhole ? "" : "(part) "}in ${tile.element_bytes}-byte elements`,
      rows > 1 && `, ${columns} to a row`)),
    drawing(left + shownColumns.length * width + 4, 12 + shownRows.length * height,
      `The elements of ${tile.name}`,
      shownColumns.map((column, x) => column % every === 0 &&
        svg("text", { x: left + (x + 0.5) * width, y: 8 }, column)),
      shownRows.map((row, y) => [
        row % every === 0 && svg("text", { x: left - 4, y: 15 + (y + 0.5) * height, class: "label" },
          tile.row_bytes ? row : row * columns),
        shownColumns.map((column, x) => element(row, y, column, x)),
      ])));
}

// At most five characters; the tooltip has them all.
function briefValue(value) {
  const text = value.match(/as a float, (.*)\)/)?.[1] ?? value;
  if (text.startsWith("(")) return "?";
  return text.length <= 5 ? text : text.slice(0, 4) + "…";
}

function racePicture({ tile, offset, bytes, accesses }) {
  if (tile.bytes === 0) return null;
  const contested = new Set();
  touch(contested, tile, offset, bytes);
  const [later, earlier] = accesses.map(({ warp }) => {
    const elements = new Set();
    for (const lane of warp?.offsets ?? []) if (lane !== null) touch(elements, tile, lane, warp.width);
    return elements;
  });
  const tone = (index) => {
    if (contested.has(index)) return "bad";
    if (later.has(index)) return earlier.has(index) ? "both" : "first";
    return earlier.has(index) ? "second" : "";
  };
  const told = ({ label, line }) => (line ? `line ${line}: ${label}` : label);
  return [
    tileFigure(tile, Math.floor(offset / tile.element_bytes), (index) => ({ tone: tone(index) })),
    accesses.map((access) => legend(["bad", told(access)])),
    legend(...[
      ["first", `the rest of the warp at line ${accesses[0].line}`, later],
      ["second", `the rest of the warp at line ${accesses[1].line}`, earlier],
      ["both", "touched by both too", later],
    ].filter(([name, , elements]) => [...elements].some((index) => tone(index) === name))),
  ];
}
