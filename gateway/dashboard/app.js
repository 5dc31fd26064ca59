// Signing in, the header, and which page is shown.

import { get, list, session } from "./api.js";
import { card, empty, field, fill, form, h, hint, loading, select, to } from "./dom.js";

const PAGES = {
  fleet: "Fleet",
  train: "Train",
  alerts: "Alerts",
  data: "Data",
  truth: "Ground truth",
  models: "Models",
  text: "Text",
};
const WITHOUT_FLEET = ["data", "text"];
const header = document.querySelector("header");
const main = document.querySelector("main");
const brand = () => h("strong", { class: "brand" }, "Railcast");

function signIn() {
  fill(header, brand());
  const key = h("input", { name: "key", type: "password", required: true, autocomplete: "current-password" });
  const submit = async (values) => {
    if (!/^[!-~]+$/.test(values.key.trim())) throw new Error("A key has no spaces and no accented letters.");
    session.key = values.key.trim();
    await get("/keys/me").catch((error) => {
      session.key = null;
      throw error;
    });
    show();
  };
  const where = "Railcast shows the first key when it first starts, and keeps it as admin.key in its data folder.";
  fill(main, h("h1", null, "Sign in"), card("Your key", form(field("API key", key), "Sign in", submit), hint(where)));
  key.focus();
}

function signOut() {
  session.key = null;
  signIn();
}

function showHeader(page, me, fleets, fleet) {
  const links = Object.entries(PAGES).map(([name, title]) =>
    h("a", { href: to(name, { fleet: fleet?.name }), "aria-current": name === page && "page" }, title),
  );
  const onchange = (event) => (location.hash = to(page, { fleet: event.target.value }));
  fill(
    header,
    brand(),
    h("nav", { "aria-label": "Pages" }, links),
    fleet && select({ "aria-label": "Fleet", onchange }, fleets.map((one) => one.name), fleet.name),
    h("button", { type: "button", onclick: signOut, title: `${me.name} (${me.role})` }, "Sign out"),
  );
}

async function content(page, query, isCurrent) {
  let me, fleets;
  try {
    [me, fleets] = await Promise.all([get("/keys/me"), list("/fleets")]);
  } catch (error) {
    if (error.status === 401) return signOut();
    throw error;
  }
  if (!isCurrent()) return null;
  const fleet = query.fleet ? fleets.find((one) => one.name === query.fleet) : fleets[0];
  showHeader(page, me, fleets, fleet ?? fleets[0]);
  if (query.fleet && !fleet) throw new Error(`There is no fleet “${query.fleet}” that this key reaches.`);
  if (!fleet && !WITHOUT_FLEET.includes(page)) {
    const start = h("a", { href: to("data") }, "Make one and upload its files");
    return [h("h1", null, PAGES[page]), empty("There is no fleet yet. ", start, ".")];
  }
  const { render } = await import(`./pages/${page}.js`);
  return render({ fleet, query, canWrite: me.role !== "read" });
}

function show(event) {
  // The key in a link's fragment never reaches a server or its log, and must not stay in the history either.
  if (location.hash.startsWith("#key=")) {
    session.key = decodeURIComponent(location.hash.slice("#key=".length));
    history.replaceState(null, "", location.pathname);
  }
  if (!session.key) return signIn();
  const address = location.hash;
  const [name, query] = address.slice(2).split("?");
  const page = Object.hasOwn(PAGES, name) ? name : "fleet";
  document.title = `${PAGES[page]} · Railcast`;
  if (!header.children.length) fill(header, brand());
  const isCurrent = () => location.hash === address;
  fill(main, loading(() => content(page, Object.fromEntries(new URLSearchParams(query)), isCurrent)));
  if (event) main.focus({ preventScroll: true });
}

addEventListener("hashchange", show);
show();
