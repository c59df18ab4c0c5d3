// A caller's attempts and changes, newest first, a page at a time.

import { api } from "./api.js";
import { action, copyOf, element } from "./dom.js";
import { dateAndTime, describe } from "./wording.js";

const PAGE = 20;
const TONES = { accept: "accept", reject: "reject", retry: "retry", watchlist: "reject" };

function row(event) {
  const notes = [event.caller_id, event.reference].filter(Boolean).join(" · ");
  return element(
    "tr",
    element("td.muted", dateAndTime(event.at)),
    element(
      "td",
      element(`span.${TONES[event.action] ?? "plain"}`, describe(event)),
      notes && element("bdi.muted.note", notes),
    ),
    element("td.number", event.speaker_score?.toFixed(1)),
    element("td.number", event.text_score?.toFixed(1)),
  );
}

export function historyTable(name) {
  const ui = copyOf("history");
  // One row more than a page tells whether there are older ones.
  const fetch = (before) => api.history(name, { before, limit: PAGE + 1 });
  let shown = [];

  function show(newer, older) {
    shown = [...newer, ...older.slice(0, PAGE)];
    ui.older.hidden = older.length <= PAGE;
    ui.events.replaceChildren(...shown.map(row));
  }

  /** The newest page. Older ones that the user has opened stay, if they join on to it. */
  function draw(events) {
    const known = events.findIndex(({ id }) => id === shown[0]?.id);
    if (known < 0) return show([], events);
    shown.unshift(...events.slice(0, known));
    ui.events.prepend(...events.slice(0, known).map(row));
  }

  ui.older.onclick = action(async () => {
    const { id } = shown.at(-1);
    const older = await fetch(id);
    if (id === shown.at(-1).id) show(shown, older);
  });
  return { root: ui.root, fetch, draw };
}
