// What was heard and how it scored.

import { element } from "./dom.js";

const SVG = "http://www.w3.org/2000/svg";
const BARS = 200;
const SIDES = ["left", "right"];

/** The waveform, and if the audio was a call with a `result`, its words and scores. */
export async function evidence(audio, side, result = {}) {
  const scores = [
    ["Voice", result.speaker_score, result.speaker_threshold],
    ["Words", result.text_score, result.text_threshold],
  ].filter(([, score]) => score != null);
  // The server places the expected words on any speech, even where they were not said.
  const heard = result.text_score != null && result.text_score >= result.text_threshold;
  const outline = await waveform(audio, side, heard ? result.words : []);
  return [...outline, ...scores.map((row) => gauge(...row))];
}

function placed(className, from, to, ...children) {
  const made = element(`span.${className}`, ...children);
  made.style.left = `${100 * Math.min(from, to)}%`;
  made.style.width = `${100 * Math.abs(to - from)}%`;
  return made;
}

/** The audio's outline under its words, or nothing if only the server can decode it. */
async function waveform(audio, side, words) {
  const decoder = new OfflineAudioContext(1, 1, 16000);
  const sound = await audio
    .arrayBuffer()
    .then((data) => decoder.decodeAudioData(data))
    .catch(() => null);
  if (!sound) return [];

  const peaks = new Float32Array(BARS);
  for (let channel = 0; channel < sound.numberOfChannels; channel++) {
    if (side && sound.numberOfChannels > 1 && side !== SIDES[channel]) continue;
    sound.getChannelData(channel).forEach((sample, index) => {
      const bar = Math.floor((index * BARS) / sound.length);
      peaks[bar] = Math.max(peaks[bar], Math.abs(sample));
    });
  }
  const scale = 48 / Math.max(0.01, ...peaks);
  const heights = [...peaks].map((peak) => Math.max(0.7, peak * scale));
  const path = document.createElementNS(SVG, "path");
  path.setAttribute("d", heights.map((h, bar) => `M${bar + 0.5} ${-h}V${h}`).join(""));
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", `0 -50 ${BARS} 100`);
  svg.setAttribute("preserveAspectRatio", "none");
  svg.setAttribute("role", "img");
  svg.setAttribute("aria-label", `Waveform, ${sound.duration.toFixed(1)} seconds`);
  svg.append(path);
  const spans = words.map(({ text, start, end }) =>
    placed("word", start / sound.duration, end / sound.duration, text),
  );
  return [element("div.waveform", ...spans, svg)];
}

/** A bar from the threshold, in the middle, to the score. */
function gauge(label, score, threshold) {
  const margin = score - threshold;
  const position = 0.5 + 0.5 * Math.tanh(margin / 12); // any score fits, and near ones show best
  const track = element("span.track", placed("bar", 0.5, position), placed("mark", 0.5, 0.5));
  const figures = [element("b", score.toFixed(1)), ` needs ${threshold.toFixed(1)}`];
  return element(
    `div.gauge.${margin >= 0 ? "accept" : "reject"}`,
    element("span", label),
    track,
    element("span.figures", ...figures),
  );
}
