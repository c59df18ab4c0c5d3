// Hearing a caller, by microphone or file, and showing what came of it.

import { addressOf } from "./address.js";
import { api, identity } from "./api.js";
import { action, badge, copyOf, element, report, turns, write } from "./dom.js";
import { evidence } from "./evidence.js";
import { JOBS } from "./jobs.js";
import { record } from "./microphone.js";
import { explain, listed } from "./wording.js";

/** The option that may put a file right, by the reason for refusing it. */
const OPTION = {
  ambiguous_channel: "channel",
  ambiguous_encoding: "encoding",
  unreadable_audio: "encoding",
};

/** Begins with `job`. `onchange` hears of each answer, with the profile if it held one. */
export function booth(signal, job, onchange) {
  const ui = copyOf("booth");
  const settings = copyOf("file-options");
  const nextTurn = turns(signal);
  const tabs = Object.entries(JOBS).map(([name, { label }]) =>
    Object.assign(element("button", label), { name, onclick: () => choose(name) }),
  );
  const unanswered = new Map(); // what each file was sent for, until the server answers
  let profile;
  let asked; // what the job asks of the caller
  let drawn; // the digits of a challenge, until they are used
  let recording;
  let here = location.hash;

  function draw(fresh = profile) {
    profile = fresh;
    const offered = tabs.filter((tab) => JOBS[tab.name].offers(profile));
    if (!offered.some((tab) => tab.name === job)) job = offered[0].name;
    for (const tab of tabs) {
      tab.hidden = !offered.includes(tab);
      tab.ariaPressed = String(tab.name === job);
    }
    ui.jobs.hidden = offered.length < 2;
    noteJob();

    asked = JOBS[job].ask(profile, drawn);
    write(ui.step, asked.step);
    write(ui.prompt, asked.digits ? spaced(asked.digits) : (asked.phrase ?? ""));
    const focused = document.activeElement;
    ui.draw.hidden = !asked.draw;
    ui.record.hidden = ui.choose.hidden = Boolean(asked.draw);
    if ([ui.draw, ui.record, ui.choose].includes(focused) && focused.hidden) firstButton().focus();
  }

  /** So that a reload does not turn the next take into a call. */
  function noteJob() {
    if (signal.aborted || location.hash !== here) return; // the user is on their way out
    const wanted = addressOf(profile.name, job === "enrol" && profile.ready ? job : "");
    if (wanted !== here) history.replaceState(null, "", wanted);
    here = location.hash;
  }

  const firstButton = () => (asked.draw ? ui.draw : ui.record);

  function say(tone, title, message) {
    ui.verdict.replaceChildren(...(title ? [badge(tone, title), " ", message] : []));
  }

  function showRecording(now) {
    recording = now;
    ui.record.textContent = now ? "Stop" : "Record";
    ui.record.classList.toggle("danger", Boolean(now));
    ui.level.hidden = !now;
    ui.level.value = ui.level.min;
  }

  /** Whatever comes next, the last outcome goes at once, and so does a recording under way. */
  function begin() {
    const turn = nextTurn();
    report();
    say();
    showRecording(null);
    ui.evidence.replaceChildren();
    if (document.activeElement === ui.resend) firstButton().focus();
    ui.resend.hidden = true;
    return turn;
  }

  function choose(name) {
    begin();
    job = name;
    draw();
  }

  /** What the audio is for is fixed when it is asked for, whatever the profile does meanwhile. */
  const order = () => ({ job, digits: asked.digits });

  /** A last take whose answer was lost must not come again as a call, which would be a replay. */
  function resumed(file) {
    const purpose = unanswered.get(identity(file));
    return purpose && (purpose.job === job || !JOBS[purpose.job].offers(profile)) ? purpose : null;
  }

  async function send(audio, purpose, isFile) {
    const turn = begin();
    const { channel, encoding } = settings;
    const options = isFile ? { channel: channel.value, encoding: encoding.value } : {};
    const query = { ...options, digits: purpose.digits };
    say("working", "Working", "Waiting for the server…");
    unanswered.set(identity(audio), purpose);
    let outcome;
    try {
      outcome = await JOBS[purpose.job].send(profile.name, audio, query);
    } catch (error) {
      if (error.reason === "no_challenge" && drawn === purpose.digits) drawn = null;
      if (!turn.aborted) refuse(error, isFile, () => send(audio, purpose, isFile));
      if (error.unanswered) return;
      unanswered.delete(identity(audio));
      return onchange();
    }
    unanswered.delete(identity(audio));
    const { result } = outcome;
    if (usesDigits(result) && drawn === purpose.digits) drawn = null;
    if (!turn.aborted) {
      job = outcome.next ?? job;
      say(outcome.tone, outcome.title, outcome.message);
      if (result?.watchlist)
        ui.verdict.append(element("span.notice.reject", listed(result.watchlist)));
    }
    onchange(outcome.profile ?? profile);
    if (outcome.long) return; // an hour of sound would take the browser long to draw
    const drawing = await evidence(audio, options.channel, result);
    if (!turn.aborted) ui.evidence.replaceChildren(...drawing);
  }

  function refuse(error, isFile, again) {
    const option = isFile && OPTION[error.reason];
    if (error.unanswered) say("retry", "No answer", `${explain(error)} Sending it again is safe.`);
    else say("retry", "Not used", explain(error));
    ui.resend.hidden = !error.unanswered && !option;
    ui.resend.onclick = again;
    if (option) {
      unfold(true);
      settings[option].focus();
    }
  }

  async function listen() {
    const turn = begin();
    const purpose = order();
    try {
      const started = await record((level) => {
        ui.level.value = level;
      }, turn);
      if (turn.aborted) return;
      showRecording(started);
      const audio = await started.audio;
      if (!turn.aborted) await send(audio, purpose, false);
    } catch (error) {
      if (!turn.aborted) say("retry", "Cannot record", explain(error));
    }
  }

  function unfold(open) {
    ui.options.hidden = !open;
    ui.unfold.ariaExpanded = String(open);
  }

  ui.jobs.append(...tabs);
  ui.options.append(settings.root);
  ui.draw.onclick = action(async () => {
    begin();
    drawn = (await api.challenge(profile.name)).digits;
    draw();
  });
  ui.record.onclick = ({ detail }) => detail < 2 && (recording ? recording.stop() : listen());
  ui.choose.onclick = () => ui.file.click();
  ui.file.onchange = () => {
    const [file] = ui.file.files;
    ui.file.value = "";
    if (file) send(file, resumed(file) ?? order(), true);
  };
  ui.unfold.onclick = () => unfold(ui.options.hidden);
  return { root: ui.root, draw };
}

/** A call that is asked for again, or made while locked, leaves its digits good. */
const usesDigits = (result) => result && result.decision !== "retry" && result.reason !== "locked";

/** In groups of five at most, as people can repeat them. */
const spaced = (digits) =>
  digits
    .match(/.{1,5}/g)
    .map((group) => [...group].join(" "))
    .join("\u2003");
