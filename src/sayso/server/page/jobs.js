// What can be done with a caller's speech.
//
// Each job says whether a profile `offers` it, what to `ask` of the caller, and how to `send` the
// audio. That gives a verdict's tone, title and message, with the new profile or the call's result.

import { api } from "./api.js";
import { DECISIONS, adviceFor, count } from "./wording.js";

const EVERY_DIGIT = "2749105836";
const WANTED = {
  phrase: "their pass-phrase",
  digits: "these digits",
  free: "ten seconds of speech",
};

const seconds = (profile) => `${count(Math.ceil(profile.speech_needed), "second")} of speech`;

export const JOBS = {
  verify: {
    label: "Verify",
    offers: (profile) => profile.ready,
    /** A known pass-phrase is never shown here: the caller must know it. */
    ask({ kind }, drawn) {
      if (kind === "free") return { step: "Let the caller talk for about ten seconds." };
      if (kind === "phrase") return { step: "Ask the caller for their pass-phrase." };
      if (!drawn) return { step: "Draw digits when the caller is ready to say them.", draw: true };
      return { step: "Ask the caller to say these digits.", digits: drawn };
    },
    async send(name, audio, { digits, ...options }) {
      const result = await api.verify(name, audio, { ...options, prompt: digits });
      const { decision, reason, message } = result;
      const title = decision === "retry" ? "Try again" : DECISIONS[decision];
      const asked =
        reason === "wrong_text" && digits ? ` The digits asked for were ${digits}.` : "";
      return { tone: decision, title, message: adviceFor(reason, message) + asked, result };
    },
  },

  enrol: {
    label: "Enrol",
    offers: (profile) => profile.takes_needed > 0,
    ask(profile) {
      const { kind, phrase } = profile.replacement ?? profile;
      const digits = profile.next_digits;
      if (kind === "free")
        return { step: `${seconds(profile)} to go. Let the caller talk about anything.` };
      const words = phrase ? "these words" : "the same few words each time";
      const wanted = digits ? "these digits" : words;
      const step = `${count(profile.takes_needed, "take")} to go. Ask the caller to say ${wanted}.`;
      return { step, digits, phrase };
    },
    async send(name, audio, options) {
      const profile = await api.addTake(name, audio, options);
      const left = profile.speech_needed ? seconds(profile) : `${profile.takes_needed} more`;
      const [title, message] = profile.takes_needed
        ? ["Take added", `${left} to go.`]
        : ["Enrolled", "The caller can now be verified."];
      return {
        tone: "busy",
        title,
        message,
        profile,
        long: (profile.replacement ?? profile).kind === "free",
      };
    },
  },

  vouch: {
    label: "Changed phone",
    offers: (profile) => profile.ready,
    ask: ({ kind }) => ({
      step:
        "First check who is calling in another way: this voice is added unchecked. Then ask " +
        `for ${WANTED[kind]}, on the new phone.`,
      digits: kind === "digits" ? EVERY_DIGIT : null,
    }),
    async send(name, audio, options) {
      const profile = await api.vouch(name, audio, options);
      const message = "It is now part of the voiceprint, and can be undone under Details.";
      return { tone: "busy", title: "Take added", message, profile, next: "verify" };
    },
  },
};
