// The server's page. The token stays in this tab, and goes only into the header of its own requests.

const REFRESH_MS = 1000;

ACTIONS.set("working", ["~", "in progress"]).set("waiting", ["…", "waiting"]).set("done", ["✓", "complete"]);

class App {
  constructor() {
    this.problem = html("p", { class: "problem", role: "alert" });
    addEventListener("hashchange", () => sessionStorage.token && this.open());
    if (sessionStorage.token) this.start();
    else this.signIn();
  }

  signIn(why = "") {
    sessionStorage.removeItem("token");
    this.stopPolling?.();
    const token = html("input", { type: "password", "aria-label": "Token", autocomplete: "off", required: "" });
    const submit = (event) => {
      event.preventDefault();
      sessionStorage.token = token.value.trim();
      this.start();
    };
    this.problem.textContent = why;
    document.body.replaceChildren(html("form", { class: "sign-in", submit },
      html("h1", {}, "Hearth"),
      html("p", {}, "Paste the server's token or, with Keystone, the one that ", html("code", {}, "openstack token issue"), " prints."),
      token, html("button", {}, "Sign in"), this.problem));
    token.focus();
  }

  start() {
    this.filter = html("input", { type: "search", placeholder: "Find a stack", "aria-label": "Find a stack", input: () => this.fillList() });
    [this.list, this.main, this.stacks] = [html("ul", {}), html("main", {}), []];
    document.body.replaceChildren(html("div", { class: "app" },
      html("aside", {}, html("h1", {}, "Hearth"), this.filter, this.list, this.problem, html("button", { click: () => this.signIn() }, "Sign out")),
      this.main));
    this.open();
  }

  // open shows the stack that the address names, and keeps it and the list up to date.
  open() {
    this.stopPolling?.();
    const controller = new AbortController(), id = location.hash.slice(1);
    this.stopPolling = () => controller.abort();
    const path = `stacks/${encodeURIComponent(id)}`;
    const stack = id && new StackPane(() => this.get(`${path}/drift`, controller.signal));
    this.main.replaceChildren(stack ? stack.element : html("p", { class: "empty" }, "Choose a stack."));
    const showList = changed((stacks) => {
      this.stacks = stacks;
      this.fillList();
    });
    const poll = async () => {
      try {
        if (!document.hidden) {
          showList(await this.get("stacks", controller.signal));
          if (stack) stack.show(await this.get(path, controller.signal));
          this.problem.textContent = "";
        }
      } catch (error) {
        if (!controller.signal.aborted) this.problem.textContent = error.message;
      }
      if (!controller.signal.aborted) setTimeout(poll, REFRESH_MS);
    };
    poll();
  }

  async get(path, signal) {
    const reply = await fetch(path, { headers: { "X-Auth-Token": sessionStorage.token }, signal });
    const body = await reply.json();
    if (reply.status === 401) this.signIn("The token is not valid, or has expired.");
    if (!reply.ok) throw new Error(body.error.message);
    return body;
  }

  fillList() {
    const wanted = this.filter.value.toLowerCase();
    this.list.replaceChildren(...this.stacks.filter((stack) => stack.name.toLowerCase().includes(wanted)).map((stack) => html("li", {},
      html("a", { href: `#${stack.id}`, "aria-current": stack.id === location.hash.slice(1) },
        html("b", {}, stack.name), html("small", { class: toneOf(stack.status) }, stack.status)))));
    if (this.stacks.length === 0) this.list.append(html("li", { class: "empty" }, "There are no stacks."));
  }
}

class StackPane {
  constructor(fetchDrift) {
    this.panes = new Map(["Graph", "Events", "Outputs", "Drift"].map((name) => [name, html("div", { class: `pane ${name.toLowerCase()}-pane` })]));
    this.tabs = html("nav", { class: "tabs" }, ...[...this.panes.keys()].map((name) => html("button", { click: () => this.choose(name) }, name)));
    this.element = html("div", { class: "stack" }, this.tabs, ...this.panes.values());
    this.fetchDrift = fetchDrift;
    const viewer = new Viewer(this.panes.get("Graph"));
    this.showModel = changed((model) => viewer.show(model));
    this.showEvents = changed((rows) => this.panes.get("Events").replaceChildren(table(["Time (UTC)", "Resource", "Status", "Reason"], rows, 2)));
    this.showOutputs = changed((rows) => this.panes.get("Outputs").replaceChildren(table(["Output", "Value", "Description"], rows)));
    this.choose("Graph");
  }

  show({ model, events, outputs }) {
    if (!this.panes.get("Graph").hidden) this.showModel(model); // a hidden graph has no size to fit
    this.showEvents(events);
    this.showOutputs(outputs);
  }

  choose(chosen) {
    for (const [name, pane] of this.panes) pane.hidden = name !== chosen;
    for (const tab of this.tabs.children) tab.setAttribute("aria-pressed", tab.textContent === chosen);
    if (chosen === "Drift") this.checkDrift();
  }

  async checkDrift() {
    const holder = html("div", { class: "pane" }, html("p", { class: "empty" }, "Reading every object…"));
    this.panes.get("Drift").replaceChildren(holder);
    try {
      const model = await this.fetchDrift();
      holder.replaceChildren();
      new Viewer(holder).show(model);
    } catch (error) {
      holder.replaceChildren(html("p", { class: "problem empty" }, error.message));
    }
  }
}

// changed calls show only with something new, so that a poll does not disturb the reader.
function changed(show) {
  let last;
  return (data) => {
    const text = JSON.stringify(data);
    if (text !== last) show(data);
    last = text;
  };
}

function toneOf(status) {
  return status.endsWith("_FAILED") ? "failed" : status.endsWith("_IN_PROGRESS") ? "working" : "done";
}

function table(headings, rows, statusColumn) {
  if (rows.length === 0) return html("p", { class: "empty" }, "There are none.");
  return html("table", {}, html("tr", {}, ...headings.map((text) => html("th", {}, text))),
    ...rows.map((row) => html("tr", {}, ...row.map((text, i) => html("td", i === statusColumn ? { class: `status ${toneOf(text)}` } : {}, text)))));
}

new App();
