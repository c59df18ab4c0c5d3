const LONGEST_MS = 55_000; // the server hears a minute at most
const WIDE_RATE = 16_000; // samples a second, that hold the speech above the telephone band
const BITS_A_SECOND = 128_000; // at which Opus keeps the whole band
// These rework a voice differently from one take to the next.
const UNPROCESSED = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };

/**
 * Start recording, and report the peak level in dB. After `stop`, `audio` resolves to a File.
 * When `signal` aborts, the microphone is let go.
 */
export async function record(onLevel, signal) {
  if (!navigator.mediaDevices) {
    throw new Error("browsers lend the microphone only to localhost and to HTTPS pages");
  }
  const stream = await navigator.mediaDevices.getUserMedia({ audio: UNPROCESSED }).catch(() => {
    throw new Error("there is no microphone, or this page may not use it");
  });
  const context = wideContext();
  const analyser = context.createAnalyser();
  const mono = context.createMediaStreamDestination();
  mono.channelCount = 1; // two microphones would look like the two parties of a call
  context.createMediaStreamSource(stream).connect(analyser).connect(mono);

  const samples = new Float32Array(analyser.fftSize);
  const meter = setInterval(() => {
    analyser.getFloatTimeDomainData(samples);
    onLevel(20 * Math.log10(Math.max(1e-6, ...samples.map(Math.abs))));
  }, 50);

  const recorder = new MediaRecorder(mono.stream, { audioBitsPerSecond: BITS_A_SECOND });
  const stop = () => recorder.stop();
  const limit = setTimeout(stop, LONGEST_MS);
  const audio = new Promise((resolve) => {
    recorder.ondataavailable = ({ data }) => {
      clearInterval(meter);
      clearTimeout(limit);
      stream.getTracks().forEach((track) => track.stop());
      context.close();
      resolve(new File([data], "recording", { type: data.type }));
    };
  });
  recorder.start();
  if (signal.aborted) stop();
  signal.addEventListener("abort", stop);
  return { stop, audio };
}

/** A context runs at the rate of the loudspeaker, which on a headset may be only 8 kHz. */
function wideContext() {
  const context = new AudioContext();
  if (context.sampleRate >= WIDE_RATE) return context;
  context.close();
  return new AudioContext({ sampleRate: WIDE_RATE });
}
