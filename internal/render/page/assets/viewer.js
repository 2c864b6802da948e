// Viewer shows a model: a summary, the graph of one group at a time, and a card for each change inside that group.

// Cards are made a page at a time, and their lines only when opened.
const PAGE_OF_CARDS = 100;
const OPEN_AT_MOST = 12;
// These come first in a list, so that one of them is not lost among thousands of others.
const ALARMING = new Set(["failed", "delete", "replace"]);
const LINE_KINDS = [["keep", " "], ["create", "+"], ["delete", "-"], ["update", "~"], ["aside", " "]];

class Viewer {
  constructor(container) {
    this.hiddenActions = new Set();
    this.graph = new GraphView((node) => this.choose(node));
    this.search = html("input", {
      type: "search", placeholder: "Search addresses, types and values", "aria-label": "Search", input: () => this.filter(),
    });
    this.heading = html("div", { class: "heading" });
    this.chips = html("div", { class: "chips" });
    this.trail = html("nav", { "aria-label": "Enclosing groups" });
    this.list = html("div", { class: "list" });
    const button = (label, name, click) => html("button", { "aria-label": name, title: name, click }, label);
    const tools = html("div", { class: "tools" },
      button("−", "Zoom out", () => this.graph.zoom(0.8)), button("+", "Zoom in", () => this.graph.zoom(1.25)),
      button("Fit", "Fit to the window", () => this.graph.fit()));
    container.append(html("div", { class: "viewer" },
      html("header", {}, this.heading, this.chips),
      html("section", { class: "picture" }, this.trail, this.graph.element, tools),
      html("section", { class: "details" }, this.search, this.list)));
  }

  // show keeps the user's place if it is still there in the new model.
  show(model) {
    const place = this.group;
    this.notes = model.notes ?? [];
    this.nodes = link(model);
    this.heading.replaceChildren(
      html("h1", {}, model.title), html("p", { class: "summary" }, model.summary),
      html("p", { class: "facts" }, (model.facts ?? []).join("  ·  ")));
    const counts = this.nodes[0].counts;
    this.chips.replaceChildren(...[...ACTIONS.keys()].filter((action) => counts.has(action)).map((action) => this.chip(action, counts.get(action))));
    const same = place && this.nodes.find((node) => node.group && node.address === place.address && node.label === place.label);
    this.enter(same ?? this.nodes[0]);
    if (!same) this.graph.fit();
  }

  chip(action, count) {
    const [sign, name] = ACTIONS.get(action);
    return html("button", {
      class: `chip ${action}`, "aria-pressed": !this.hiddenActions.has(action), title: "Show or hide these",
      click: (event) => {
        if (!this.hiddenActions.delete(action)) this.hiddenActions.add(action);
        event.currentTarget.setAttribute("aria-pressed", !this.hiddenActions.has(action));
        this.filter();
      },
    }, `${sign} ${count} ${name}`);
  }

  choose(node) {
    if (node.group) {
      this.enter(node);
      this.graph.fit();
      return;
    }
    this.chosen = node === this.chosen ? undefined : node;
    this.graph.emphasise(this.chosen);
    this.fillList();
  }

  enter(group) {
    [this.group, this.chosen] = [group, undefined];
    const path = [];
    for (let node = group; node; node = node.holder) path.unshift(node);
    this.trail.replaceChildren(...path.map((node) => html("button", { click: () => this.choose(node) }, node.label || "All")));
    if (group.edges.length > MOST_EDGES) this.trail.append(html("span", {}, `${group.edges.length} dependencies are too many to draw`));
    this.graph.draw(group);
    this.filter();
  }

  filter() {
    const words = this.search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const visit = (node) => {
      if (node.group) node.matches = node.members.map(visit).includes(true) || words.length + node.size === 0;
      else node.matches = !this.hiddenActions.has(node.action) && words.every((word) => searchText(node).includes(word));
      return node.matches;
    };
    visit(this.nodes[0]);
    [this.searching, this.chosen] = [words.length > 0, undefined];
    this.graph.emphasise();
    this.fillList();
  }

  // fillList lists the chosen node, or what the search finds anywhere, or else the changes in the group.
  fillList() {
    const everywhere = this.searching || this.group === this.nodes[0];
    const found = this.chosen ? [this.chosen]
      : leaves(everywhere ? this.nodes[0] : this.group).filter((node) => node.matches && (node.card || this.searching));
    const alarming = (node) => ALARMING.has(node.action) || Boolean(node.card?.warnings);
    found.sort((a, b) => alarming(b) - alarming(a));
    const notes = everywhere && !this.chosen && !this.searching ? this.notes : [];
    const count = `${found.length} ${this.searching ? "found" : found.length === 1 ? "change" : "changes"}`;
    this.list.replaceChildren(
      ...notes.map((note) => card(note, "note", [html("b", {}, note.headline)], Boolean(note.warnings))),
      this.chosen ? html("button", { class: "more", click: () => this.choose(this.chosen) }, "Back to the list") : html("p", { class: "count" }, count));
    this.list.scrollTop = 0;
    this.addCards(found, 0);
  }

  addCards(found, start) {
    const end = start + PAGE_OF_CARDS;
    this.list.append(...found.slice(start, end).map((node) => this.resourceCard(node, found.length <= OPEN_AT_MOST)));
    if (end < found.length) {
      this.list.append(html("button", { class: "more", click: (event) => { event.currentTarget.remove(); this.addCards(found, end); } },
        `Show more (${found.length - end} left)`));
    }
  }

  resourceCard(node, open) {
    const content = node.card ?? { headline: "is unchanged" };
    const locate = (event) => {
      event.preventDefault();
      this.choose(node.holder);
      this.choose(node);
      this.graph.reveal(node);
    };
    return card(content, node.action ?? "noop", [
      html("span", { class: "sign" }, ACTIONS.get(node.action)?.[0]),
      html("span", { class: "what" }, html("b", {}, node.address), ` ${content.headline}`, html("small", {}, node.type)),
      html("button", { title: "Show in the graph", "aria-label": "Show in the graph", click: locate }, "◎"),
    ], open || Boolean(content.warnings));
  }
}

// link turns the model's indexes into references, and totals each group's actions.
function link(model) {
  const nodes = model.nodes.map((node, index) => ({ ...node, index, card: model.cards[index], members: [], edges: [], counts: new Map(), size: 0 }));
  for (const node of nodes.slice(1)) (node.holder = nodes[node.parent]).members.push(node);
  for (const { From, To } of model.edges ?? []) nodes[From].holder.edges.push([nodes[From], nodes[To]]);
  for (const node of leaves(nodes[0])) {
    for (let group = node.holder; group; group = group.holder) {
      group.counts.set(node.action ?? "noop", (group.counts.get(node.action ?? "noop") ?? 0) + 1);
      group.size++;
    }
  }
  return nodes;
}

function leaves(node) {
  return node.group ? node.members.flatMap(leaves) : [node];
}

function searchText(node) {
  const lines = node.card?.lines?.map((line) => line[2]) ?? [];
  return node.text ??= [node.address, node.type, node.card?.headline, ...lines].join("\n").toLowerCase();
}

function card(content, kind, heading, open) {
  const element = html("details", { class: `card ${kind}` }, html("summary", {}, ...heading));
  const fillOnce = () => element.children.length === 1 && element.append(cardBody(content));
  element.addEventListener("toggle", fillOnce);
  if (open) {
    element.open = true;
    fillOnce();
  }
  return element;
}

function cardBody({ remarks = [], warnings = [], lines = [] }) {
  const body = html("div", { class: "body" }), listing = html("pre", {});
  for (const text of warnings) body.append(html("p", { class: "warning" }, text));
  for (const text of remarks) body.append(html("p", { class: "remark" }, text));
  const margin = lines[0]?.[0];
  for (const [depth, op, text, note] of lines) {
    const [kind, sign] = LINE_KINDS[op];
    listing.append(html("div", { class: `line ${kind}` },
      html("span", {}, `${"  ".repeat(depth - margin)}${sign} `), html("span", {}, text, note && html("em", {}, ` ${note}`))));
  }
  if (lines.length > 0) body.append(listing);
  return body;
}
