// The site at a glance.

import { addressOf } from "./address.js";
import { api } from "./api.js";
import { columns, ranking, sum } from "./charts.js";
import { copyOf, element, report, turns } from "./dom.js";
import { capital, count, percent, why } from "./wording.js";

const DAY_MS = 86_400_000;
const NONE = { accept: 0, reject: 0, retry: 0 };

const tile = (label, figure, note) =>
  element("div", element("dt", label), element("dd.figure", figure), element("dd", note));

function tiles({ profiles, decisions, impostor_rate: impostors, security }) {
  const attempts = sum(Object.values(decisions));
  const of = (state) => profiles[state].toLocaleString();
  const accepted = attempts ? percent(decisions.accept / attempts) : "–";
  const estimate =
    impostors == null
      ? ["–", "too few callers to tell"]
      : [percent(impostors), `estimated; the limit is ${percent(security)}`];
  return [
    tile("Callers", of("total"), `${of("unfinished")} unfinished, ${of("drifting")} drifting`),
    tile("Locked now", of("locked"), `${of("failing")} with failures`),
    tile("Accepted", accepted, `of ${count(attempts, "attempt")}`),
    tile("Impostors passing", ...estimate),
  ];
}

function encoder(info) {
  if (info) return ["Voices are compared with the encoder ", element("b", info.source), "."];
  return [
    "No encoder is in use. An operator can make sayso more accurate with ",
    element("code", "sayso encoder add"),
    ".",
  ];
}

/** The server leaves out the days before the first attempt. */
function everyDay({ days }, since, length) {
  const before = Array.from({ length: length - days.length }, (_, number) => ({
    day: since + number * DAY_MS,
    decisions: NONE,
  }));
  return [...before, ...days];
}

function causes({ reasons: { match, ...reasons }, unknown_names: unknown }) {
  const rows = Object.entries(reasons).map(([reason, number]) => [capital(why(reason)), number]);
  if (unknown) rows.push(["Unknown name", unknown]);
  return rows.sort((a, b) => b[1] - a[1]).map(([text, number]) => [element("span", text), number]);
}

const failingCaller = ({ name, failures }) => [
  Object.assign(element("a", name), { href: addressOf(name), dir: "auto" }),
  failures,
];

const spread = (text, names) =>
  element("span", element("bdi", text), element("span.muted.note", `on ${count(names, "name")}`));
const failingLine = ({ caller_id: id, failures, profiles }) => [spread(id, profiles), failures];
const watchedVoice = ({ label, hits, profiles }) => [spread(label, profiles), hits];

export async function overview(signal) {
  const ui = copyOf("overview");
  const nextPeriod = turns(signal);
  let shown;

  async function load() {
    const turn = nextPeriod();
    const length = Number(ui.period.value);
    const since = (Math.floor(Date.now() / DAY_MS) - length + 1) * DAY_MS;
    const stats = await api.stats({ since: new Date(since).toISOString() });
    if (turn.aborted) return;
    shown = length;
    ui.tiles.replaceChildren(...tiles(stats));
    ui.encoder.replaceChildren(...encoder(stats.encoder));
    ui.days.replaceChildren(columns(everyDay(stats, since, length)));
    ui.matches.replaceChildren(ranking(stats.watchlist_hits.map(watchedVoice)));
    ui.reasons.replaceChildren(ranking(causes(stats)));
    ui.names.replaceChildren(ranking(stats.failing_profiles.map(failingCaller)));
    ui.lines.replaceChildren(ranking(stats.failing_caller_ids.map(failingLine)));
  }

  ui.period.onchange = () =>
    load().then(report, (error) => {
      ui.period.value = shown;
      report(error);
    });
  await load();
  return ui.root;
}
