// The voices that every call is compared with.

import { api } from "./api.js";
import { action, confirmed, copyOf, element } from "./dom.js";
import { count, dateAndTime } from "./wording.js";

const SHOWN = 100; // of a list that may hold thousands

export async function watchlist(signal) {
  const ui = copyOf("watchlist");
  const { root: options, channel, encoding } = copyOf("file-options");
  let voices = await api.watchlist();

  function row({ label, added_at: added, seconds }) {
    const remove = element("button.quiet", "Remove");
    remove.ariaLabel = `Remove ${label}`;
    remove.onclick = action(async () => {
      const meaning = "The voice is erased for good, and no longer flagged.";
      if (!(await confirmed(`Remove ${label}?`, meaning, "Remove", signal))) return;
      await api.unwatch(label);
      draw(label);
    });
    const facts = `${count(Math.round(seconds), "second")} of speech, added ${dateAndTime(added)}`;
    const about = element("span.grow", element("bdi", label), element("span.muted.note", facts));
    return element("li.row", about, remove);
  }

  /** Without the voice that was `changed`, or with its `fresh` self. */
  function draw(changed, ...fresh) {
    voices = [...fresh, ...voices.filter(({ label }) => label !== changed)];
    const wanted = ui.lookup.value.trim().toLowerCase();
    const found = voices.filter(({ label }) => label.toLowerCase().includes(wanted));
    ui.lookup.hidden = voices.length <= SHOWN && !wanted;
    ui.voices.replaceChildren(...found.slice(0, SHOWN).map(row));
    const part =
      ui.voices.children.length < voices.length ? `${ui.voices.children.length} of ` : "";
    ui.watched.textContent = voices.length
      ? part + count(voices.length, "voice")
      : "No voices yet.";
  }

  /** A recording that is there already may be one whose answer was lost. */
  async function repeated(error) {
    if (error.reason !== "copied_take") throw error;
    voices = await api.watchlist();
    draw();
    throw new Error("this recording is on the watchlist already");
  }

  ui.finish.before(options);
  ui.lookup.oninput = () => draw();
  ui.form.onsubmit = action(async () => {
    const query = { channel: channel.value, encoding: encoding.value };
    const voice = await api.watch(ui.label.value.trim(), ui.file.files[0], query).catch(repeated);
    ui.form.reset();
    draw(voice.label, voice);
  });
  draw();
  return ui.root;
}
