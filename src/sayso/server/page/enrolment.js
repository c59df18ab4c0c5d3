// The form that begins an enrolment: of a new caller, or of the one named, who starts over.

import { addressOf } from "./address.js";
import { api } from "./api.js";
import { action, copyOf } from "./dom.js";

export async function enrolmentForm(callers, signal, name) {
  const ui = copyOf("enrolment");
  const fields = ui.form.elements;
  if (name) {
    const profile = await api.show(name);
    ui.title.textContent = `Start over: ${profile.name}`;
    ui.note.textContent = profile.ready
      ? "The old password and voiceprint serve until the new enrolment is whole."
      : "The takes given so far will be dropped.";
    ui.note.hidden = false;
    ui.naming.hidden = true;
    ui.cancel.href = addressOf(name);
    for (const field of ["name", "kind", "language", "consent"]) {
      fields[field].value = profile[field] ?? "";
    }
  }

  ui.form.onchange = () => {
    ui.wording.hidden = fields.phrase.disabled = fields.kind.value !== "phrase";
    ui.speaking.hidden = fields.language.disabled = fields.kind.value === "free";
  };
  ui.form.onchange();
  ui.form.onsubmit = action(async () => {
    const typed = [...new FormData(ui.form)].map(([field, text]) => [field, text.trim()]);
    const given = Object.fromEntries(typed.filter(([field, text]) => text || field === "name"));
    const made = await api.create(name ? { ...given, name, replace: true } : given);
    callers.reload();
    if (!signal.aborted) location.replace(addressOf(made.name, "enrol"));
  });
  return ui.root;
}
