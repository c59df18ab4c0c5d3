// The list of callers: search, a filter and paging. With a keyboard it is one tab stop.

import { addressOf } from "./address.js";
import { api } from "./api.js";
import { action, badge, copyOf, element, turns } from "./dom.js";
import { count, explain, standing } from "./wording.js";

const PAGE = 50;
const TYPING_MS = 200;

export function callerList() {
  const ui = copyOf("callers");
  const nextSearch = turns();
  const links = new Map(); // by name
  const stops = () => [...ui.list.querySelectorAll("a, button")];
  let selected;

  function fill(link, profile) {
    const [worst] = standing(profile).filter(([tone]) => tone !== "accept");
    link.replaceChildren(element("bdi", profile.name), " ", worst ? badge(...worst) : "");
  }

  function row(profile) {
    const link = Object.assign(element("a"), { href: addressOf(profile.name) });
    fill(link, profile);
    links.set(profile.name, link);
    return element("li", link);
  }

  function makeStop(chosen) {
    for (const stop of stops()) stop.tabIndex = stop === chosen ? 0 : -1;
  }

  function select(name) {
    selected = name;
    for (const [each, link] of links) link.ariaCurrent = each === name ? "page" : null;
    const focused = stops().find((stop) => stop === document.activeElement);
    makeStop(focused ?? links.get(name) ?? stops()[0]);
  }

  function buttonRow(text, work) {
    return element("li", Object.assign(element("button", text), { onclick: action(work) }));
  }

  async function load(query, signal, after) {
    const { profiles, next } = await api.list({ ...query, after, limit: PAGE });
    if (signal.aborted) return;
    const inList = ui.list.contains(document.activeElement);
    if (after) {
      ui.list.lastChild.remove();
    } else {
      ui.list.replaceChildren();
      links.clear();
    }
    const rows = profiles.map(row);
    ui.list.append(...rows);
    if (next) ui.list.append(buttonRow("Show more", () => load(query, signal, next)));
    if (inList) rows[0]?.firstChild.focus();
    select(selected);
    const none = query.search || query.only ? "No caller matches." : "No callers yet.";
    const some = next ? `The first ${count(links.size, "caller")}` : count(links.size, "caller");
    ui.found.textContent = links.size ? some : none;
  }

  async function search(delay = 0) {
    const signal = nextSearch();
    ui.list.ariaBusy = "true";
    ui.found.textContent = "Searching…";
    if (delay) await new Promise((resolve) => setTimeout(resolve, delay));
    if (signal.aborted || (delay && !ui.list.isConnected)) return;
    try {
      await load({ search: ui.search.value.trim(), only: ui.filter.value }, signal);
    } catch (error) {
      if (signal.aborted) return;
      links.clear();
      ui.list.replaceChildren(buttonRow("Search again", search));
      ui.found.textContent = explain(error);
    }
    if (!signal.aborted) ui.list.ariaBusy = null;
  }

  ui.search.oninput = () => search(TYPING_MS);
  ui.filter.onchange = () => search();
  ui.search.onkeydown = (event) => {
    if (!["ArrowDown", "Enter"].includes(event.key) || ui.list.ariaBusy) return;
    event.preventDefault();
    stops()[0]?.focus();
  };
  ui.list.addEventListener("focusin", ({ target }) => makeStop(target));
  ui.list.onkeydown = (event) => {
    const all = stops();
    const at = all.indexOf(event.target);
    const to = { ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: all.length - 1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    (to < 0 ? ui.search : all[to])?.focus();
  };
  search();

  return {
    root: ui.root,
    select,
    reload: () => search(),
    /** On a touch screen, the focus in the search box would raise a keyboard over the list. */
    focus: () => (matchMedia("(pointer: coarse)").matches ? ui.filter : ui.search).focus(),
    update(profile) {
      if (links.has(profile.name)) fill(links.get(profile.name), profile);
    },
  };
}
