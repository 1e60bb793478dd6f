// Builds elements. Strings always become text, never markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity))
    if (child !== null && child !== undefined && child !== false) element.append(child);
  return element;
}

const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const byId = (id) => document.getElementById(id);

function replace(element, ...children) {
  element.replaceChildren();
  fill(element, {}, children);
}

const drawing = (width, height, label, ...children) =>
  svg("svg", { width, viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label }, children);

const range = (count) => Array.from({ length: count }, (_, index) => index);
const number = (value) => value.toLocaleString("en-US");
const counted = (count, noun, plural = noun + "s") =>
  `${number(count)} ${count === 1 ? noun : plural}`;

// The checker's messages put code between backquotes.
const prose = (text) =>
  text.split("`").map((part, index) => (index % 2 ? html("code", {}, part) : part));

const legend = (...entries) =>
  html("div", { class: "legend" },
    entries.map(([tone, text]) => html("span", {}, html("i", { class: `key ${tone}` }), text)));

// A list with one tab stop, in which the arrow keys, Home and End choose.
class Listbox {
  constructor(element) {
    this.element = element;
    element.addEventListener("keydown", (event) => {
      const options = this.options();
      const at = options.indexOf(document.activeElement);
      const to = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: options.length - 1 }[event.key];
      if (to === undefined && event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      options[to ?? at]?.focus({ preventScroll: true });
      options[to ?? at]?.click();
    });
  }

  options() {
    return [...this.element.querySelectorAll("[role=option]")];
  }

  static option(element, choose) {
    return fill(element, { role: "option", tabindex: -1, click: choose }, []);
  }

  // With nothing chosen, the first option is the tab stop.
  mark(chosen) {
    this.options().forEach((option, index) => {
      option.setAttribute("aria-selected", option === chosen);
      option.tabIndex = (chosen ? option === chosen : index === 0) ? 0 : -1;
    });
    if (!chosen) return;
    const { scrollTop, clientHeight } = this.element;
    const top = chosen.offsetTop;
    if (top < scrollTop || top + chosen.offsetHeight > scrollTop + clientHeight)
      this.element.scrollTop = top - clientHeight / 2;
  }
}
