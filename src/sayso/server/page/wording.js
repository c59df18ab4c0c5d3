// The server's codes, in plain words.

export const DECISIONS = { accept: "Accepted", reject: "Rejected", retry: "Asked again" };

/** By reason, where the server's own message is meant for a caller or for a programmer. */
const ADVICE = {
  wrong_speaker: "The voice does not match.",
  wrong_text: "The words do not match.",
  no_speech: "No speech was heard. Check the microphone or the file.",
  too_short: "Too little speech was heard. Ask for it again.",
  incomplete: "Only part of the password was heard. Say all of it.",
  too_long: "That recording is too long.",
  too_noisy: "There was too much noise. Find a quieter place, or come closer.",
  clipped: "That was too loud, and distorted. Move back a little.",
  no_challenge: "Those digits have expired, or have been used. Draw new ones.",
  ambiguous_channel: "This file has a voice on each side. Choose the caller's side.",
  ambiguous_encoding: "This file does not say how it is coded. Choose its encoding.",
  no_encoder: "This needs an encoder, which an operator can add with “sayso encoder add”.",
  unknown_profile: "No caller has this name.",
  unauthorized: "That API key is unknown, or has been revoked.",
  forbidden: "This page needs an admin key.",
};
const API_OPTION = /; [^;]*`\w+`[^;]*$/; // a last clause such as "; use `replace` to enrol anew"

export const adviceFor = (reason, message) =>
  ADVICE[reason] ?? `${capital(message.replace(API_OPTION, "").replace(/\.$/, ""))}.`;
export const explain = (error) => adviceFor(error.reason, error.message);

const REASONS = {
  wrong_speaker: "another voice",
  wrong_text: "other words",
  replay: "a recording",
  locked: "while locked",
  clipped: "too loud",
};
export const why = (reason) => REASONS[reason] ?? reason.replaceAll("_", " ");

const ACTIONS = {
  ...DECISIONS,
  create: "Enrolment started",
  take: "Take added",
  drop: "Take dropped",
  enroll: "Enrolled",
  abandon: "New enrolment abandoned",
  challenge: "Digits drawn",
  call: "Call ended unjudged",
  learn: "Learned from the call",
  confirm: "Call confirmed",
  vouch: "Take added for a changed phone",
  undo: "Take undone",
  unlock: "Unlocked",
  watchlist: "Matched the watchlist",
  duplicate: "Enrolled under another name too",
  export: "Exported",
  import: "Imported",
};

export function describe({ action, reason, detail }) {
  const what = ACTIONS[action] ?? capital(action);
  if (["watchlist", "duplicate"].includes(action)) return `${what}: ${detail}`;
  return reason && action !== "accept" ? `${what}: ${why(reason)}` : what;
}

/** A profile's badges, as tones and texts, gravest first. */
export function standing(profile) {
  return [
    profile.watchlist && ["reject", "Watchlist"],
    profile.locked_until && ["reject", "Locked"],
    profile.failures && !profile.locked_until && ["retry", count(profile.failures, "failure")],
    profile.duplicate && ["retry", "Duplicate"],
    profile.drifting && ["retry", "Drifting"],
    profile.replacement && ["busy", "Re-enrolling"],
    profile.ready ? ["accept", "Enrolled"] : ["busy", "Enrolling"],
  ].filter(Boolean);
}

export function failures({ failures, locked_until: until }) {
  const run = failures === 1 ? "1 failure." : `${failures} failures in a row.`;
  if (until) return `${run} Locked until ${new Date(until).toLocaleTimeString()}.`;
  return `${run} Failures count towards a lock until a call passes, or you unlock.`;
}

export const listed = (label) => `This voice matches “${label}” on the watchlist.`;

export function password({ kind, language }) {
  const what = {
    phrase: "A pass-phrase",
    digits: "Digits, new on each call",
    free: "None: any speech",
  }[kind];
  return language ? `${what} (${language})` : what;
}

export const replacing = ({ takes, expires_at: expiry }) =>
  `A new enrolment has ${count(takes.length, "take")}, and lapses on ${dateAndTime(expiry)}. ` +
  "The old voiceprint serves until it is whole.";

export function takes({ takes }) {
  const origins = {
    enrolled: "enrolled",
    learned: "learned",
    confirmed: "confirmed",
    vouched: "added",
  };
  const parts = Object.entries(origins)
    .map(([origin, word]) => [takes.filter((take) => take.origin === origin).length, word])
    .filter(([number]) => number);
  return parts.map((part) => part.join(" ")).join(", ") || "None yet";
}

/** Only a plain word gets its capital: a message may begin with the name of a file. */
export const capital = (text) =>
  text.replace(/^[a-z](?=[a-z]*( |$))/, (first) => first.toUpperCase());
export const count = (number, noun) =>
  `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;
export const percent = (share) =>
  share.toLocaleString(undefined, {
    style: "percent",
    maximumSignificantDigits: share < 0.1 ? 2 : 3,
  });
export const dateAndTime = (time) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
