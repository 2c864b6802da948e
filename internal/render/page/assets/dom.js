// The only ways in which the page makes elements. A string among the children becomes text, never markup.

function html(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  element.append(...children.filter((child) => child || child === 0));
  return element;
}

// The actions, in the order in which they are listed, each with its sign and its name.
const ACTIONS = new Map([
  ["create", ["+", "create"]],
  ["update", ["~", "update"]],
  ["replace", ["±", "replace"]],
  ["delete", ["−", "destroy"]],
  ["remove", [".", "forget"]],
  ["read", ["≤", "read"]],
  ["import", ["↓", "import"]],
  ["move", ["→", "move"]],
  ["failed", ["!", "failed"]],
  ["noop", ["=", "unchanged"]],
]);
