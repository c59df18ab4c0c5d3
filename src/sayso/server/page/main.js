// Signing in and out, and showing the view that the address names.
//
// A view builds its own elements and holds its own state, and both are thrown away when the user
// leaves it. So a late answer can only ever be drawn into the view that asked for it.

import { address } from "./address.js";
import { api, session } from "./api.js";
import { callerList } from "./callers.js";
import { action, copyOf, element, focusOn, keepFocus, report, turns } from "./dom.js";
import { enrolmentForm } from "./enrolment.js";
import { overview } from "./overview.js";
import { profileView } from "./profile.js";
import { watchlist } from "./watchlist.js";
import { explain } from "./wording.js";

const $ = (id) => document.getElementById(id);
const nextView = turns();
let desk = null; // while signed in: the list of callers, and the place for a view

function build(signal) {
  const [section, name, step] = address();
  if (section === "watchlist") return watchlist(signal);
  if (section === "new") return enrolmentForm(desk.callers, signal);
  if (section === "callers" && step === "again") return enrolmentForm(desk.callers, signal, name);
  if (section === "callers" && name) return profileView(desk.callers, signal, name, step);
  if ([undefined, "", "callers", "overview"].includes(section)) return overview(signal);
  throw new Error("there is nothing at this address");
}

function failure(error) {
  const again = element("button", "Try again");
  again.onclick = show;
  return element(
    "section.card",
    element("h2", "This cannot be shown"),
    element("p.muted", explain(error)),
    error.unanswered && element("p", again),
  );
}

async function show() {
  if (!desk) return;
  const signal = nextView();
  const { callers, place } = desk;
  const [section, name] = address();
  const listing = !section || (section === "callers" && !name);
  report();
  $("desk").className = listing ? "listing" : ""; // a phone has room for the list or the view
  for (const link of $("menu").querySelectorAll("a")) {
    link.ariaCurrent = !name && link.hash === `#/${section || "callers"}` ? "page" : null;
  }
  callers.select(name);
  place.replaceChildren(element("section.card.loading", element("h2.muted", "Loading…")));
  scrollTo(0, 0);
  if (listing) callers.focus();
  else focusOn(place);
  let view;
  try {
    view = await build(signal);
  } catch (error) {
    view = failure(error);
  }
  if (signal.aborted) return;
  const awaited = place.contains(document.activeElement);
  place.replaceChildren(view);
  if (awaited) focusOn(place);
}

function openDesk() {
  desk = { callers: callerList(), place: element("div.view") };
  $("desk").replaceChildren(desk.callers.root, desk.place);
  $("menu").hidden = false;
  show();
}

/** Nothing about any caller stays in the document. */
function closeDesk(problem) {
  session.close();
  nextView();
  desk = null;
  const ui = copyOf("sign-in");
  ui.form.onsubmit = action(async () => {
    session.open(ui.key.value.trim());
    await api.list({ limit: 1 });
    openDesk();
  });
  $("desk").className = "";
  $("desk").replaceChildren(ui.root);
  $("menu").hidden = true;
  ui.key.focus();
  report(problem);
}

session.onrefused = closeDesk;
$("sign-out").onclick = () => {
  history.replaceState(null, "", location.pathname);
  closeDesk();
};
addEventListener("hashchange", show);
keepFocus();
if (session.key) openDesk();
else closeDesk();
