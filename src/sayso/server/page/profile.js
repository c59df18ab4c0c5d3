// One caller: how they stand, what can be done for them, and what has happened.

import { addressOf } from "./address.js";
import { api } from "./api.js";
import { booth } from "./booth.js";
import { action, badge, confirmed, copyOf, turns, write } from "./dom.js";
import { historyTable } from "./history.js";
import {
  dateAndTime,
  explain,
  failures,
  listed,
  password,
  replacing,
  standing,
  takes,
} from "./wording.js";

const REFRESH_MS = 10_000; // the caller may be on the line, and locks end by themselves

export async function profileView(callers, signal, name, step) {
  const ui = copyOf("profile");
  const history = historyTable(name);
  const nextRefresh = turns(signal);
  const speech = booth(signal, step, changed);
  let profile;
  let revealed = false;
  let timer;

  function draw(fresh) {
    profile = fresh;
    write(ui.name, profile.name);
    ui.badges.replaceChildren(...standing(profile).map((each) => badge(...each)));
    ui.lockout.hidden = !profile.failures && !profile.locked_until;
    ui.lockout.className = `notice row ${profile.locked_until ? "reject" : "retry"}`;
    write(ui.failures, failures(profile));
    ui.listed.hidden = !profile.watchlist;
    write(ui.listed, profile.watchlist ? listed(profile.watchlist) : "");
    drawDuplicate(profile.duplicate);
    ui.drift.hidden = !profile.drifting;
    write(ui.password, revealed && profile.phrase ? `“${profile.phrase}”` : password(profile));
    ui.reveal.hidden = !profile.phrase;
    write(ui.reveal, revealed ? "Hide the words" : "Show the words");
    write(ui.takes, takes(profile));
    ui.undo.hidden = profile.takes.every((take) => take.origin === "enrolled");
    write(ui.consent, profile.consent ?? "No reference");
    write(ui.created, dateAndTime(profile.created_at));
    ui.anew.hidden = !profile.replacement;
    write(ui.replacement, profile.replacement ? replacing(profile.replacement) : "");
    speech.draw(profile);
    callers.update(profile);
  }

  function drawDuplicate(twin) {
    ui.duplicate.hidden = !twin;
    if (!twin) return;
    const what = twin.same_recording ? "recording" : "voice";
    write(ui.likeness, `This ${what} is also enrolled as “${twin.name}”.`);
    ui.twin.href = addressOf(twin.name);
  }

  async function load() {
    const turn = nextRefresh();
    const [fresh, events] = await Promise.all([api.show(name), history.fetch()]);
    if (turn.aborted) return;
    write(ui.stale, "");
    draw(fresh);
    history.draw(events);
  }

  function refreshSoon() {
    clearTimeout(timer);
    timer = setTimeout(() => document.hidden || refresh(), REFRESH_MS);
  }

  /** A failure here must not hide the answer to what the user has just done. */
  async function refresh() {
    if (signal.aborted) return;
    refreshSoon();
    await load().catch((error) => write(ui.stale, `This may be out of date. ${explain(error)}`));
  }

  /** After a change, whose answer may have held the profile. */
  function changed(fresh) {
    if (fresh) draw(fresh);
    return refresh();
  }

  ui.again.href = addressOf(name, "again");
  ui.reveal.onclick = () => {
    revealed = !revealed;
    draw(profile);
  };
  ui.unlock.onclick = action(async () => changed(await api.unlock(name)));
  ui.undo.onclick = action(async () => {
    const last = profile.takes.at(-1);
    const meaning = `The take of ${dateAndTime(last.added_at)} leaves the voiceprint for good.`;
    if (!(await confirmed("Undo the last take?", meaning, "Undo", signal))) return;
    await api.undo(name, last);
    await changed();
  });
  ui.abandon.onclick = action(async () => {
    const meaning = "Its takes are dropped, and the old voiceprint stays.";
    if (!(await confirmed("Abandon the new enrolment?", meaning, "Abandon", signal))) return;
    await changed(await api.abandon(name));
  });
  ui.erase.onclick = action(async () => {
    const meaning = "Their takes and voiceprint are erased for good.";
    if (!(await confirmed(`Erase ${name}?`, meaning, "Erase", signal))) return;
    await api.erase(name);
    callers.reload();
    if (!signal.aborted) location.replace("#/callers");
  });

  await load();
  refreshSoon();
  document.addEventListener("visibilitychange", () => document.hidden || refresh(), { signal });
  ui.head.append(speech.root);
  ui.root.append(history.root);
  return ui.root;
}
