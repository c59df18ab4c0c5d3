// The server's HTTP API. Paths are relative, so the page also works under a proxy's prefix.

const TIMEOUT_MS = 20_000;
const UPLOAD_TIMEOUT_MS = 45_000; // the server waits 30 s for a body
const STORED = "sayso-";

let signedIn = new AbortController();

export const session = {
  get key() {
    return sessionStorage.getItem(`${STORED}key`);
  },
  open(key) {
    sessionStorage.setItem(`${STORED}key`, key);
  },
  /** Forget the key and all that was sent with it, and abandon the requests under way. */
  close() {
    for (const name of Object.keys(sessionStorage)) {
      if (name.startsWith(STORED)) sessionStorage.removeItem(name);
    }
    signedIn.abort();
    signedIn = new AbortController();
  },
  onrefused(problem) {},
};

export class Problem extends Error {
  /** `unanswered` means that the request may or may not have taken effect. */
  constructor(reason, detail, unanswered = false) {
    super(detail);
    Object.assign(this, { reason, unanswered });
  }
}

async function request(method, path, { query = {}, json, audio, headers = {} } = {}) {
  headers = { ...headers, Authorization: `Bearer ${session.key}` };
  let body;
  if (json) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(json);
  } else if (audio) {
    body = new FormData();
    body.append("audio", audio);
  }
  const given = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  const ended = signedIn.signal;
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(), audio ? UPLOAD_TIMEOUT_MS : TIMEOUT_MS);
  const signal = AbortSignal.any([ended, late.signal]);
  let response, text;
  try {
    response = await fetch(`v1/${path}?${given}`, { method, headers, body, signal });
    text = await response.text();
  } catch {
    ended.throwIfAborted();
    const detail = late.signal.aborted ? "took too long to answer" : "cannot be reached";
    throw new Problem("no_answer", `the server ${detail}`, true);
  } finally {
    clearTimeout(timer);
  }
  ended.throwIfAborted();
  return read(response, text);
}

function read({ ok, status, headers }, text) {
  if (status === 204) return null;
  if (!headers.get("Content-Type")?.includes("json")) {
    // A proxy has answered in the server's place.
    throw new Problem("no_answer", `the server cannot be reached (HTTP ${status})`, true);
  }
  const reply = JSON.parse(text);
  if (ok) return reply;
  const problem = new Problem(reply.reason, reply.detail, status >= 500 || status === 408);
  if (status === 401 || status === 403) session.onrefused(problem);
  throw problem;
}

/**
 * A change that takes effect once, however often it is sent before an answer comes. Its random
 * Idempotency-Key is kept until then, even over a reload, under what the change is `about`.
 */
async function change(path, options, about = options.json) {
  const slot = STORED + JSON.stringify([path, about]);
  const key = sessionStorage.getItem(slot) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
  sessionStorage.setItem(slot, key);
  try {
    const reply = await request("POST", path, { ...options, headers: { "Idempotency-Key": key } });
    sessionStorage.removeItem(slot);
    return reply;
  } catch (error) {
    if (!error.unanswered) sessionStorage.removeItem(slot);
    throw error;
  }
}

/** The same for a file that is chosen twice. */
export const identity = (file) => `${file.name} ${file.size} ${file.lastModified}`;

const upload = (path, audio, query) => change(path, { audio, query }, [identity(audio), query]);

/** For a deletion, whose first try may have worked although its answer was lost. */
function unlessGone(error) {
  if (!error.reason?.startsWith("unknown_")) throw error;
}

const at = (name, action = "") => `profiles/${encodeURIComponent(name)}${action}`;
const watched = (label) => `watchlist/${encodeURIComponent(label)}`;

export const api = {
  list: (query) => request("GET", "profiles", { query }),
  create: (json) => change("profiles", { json }),
  show: (name) => request("GET", at(name)),
  history: (name, query) => request("GET", at(name, "/history"), { query }),
  addTake: (name, audio, query) => upload(at(name, "/takes"), audio, query),
  vouch: (name, audio, query) => upload(at(name, "/vouch"), audio, query),
  challenge: (name) => request("POST", at(name, "/challenge"), { query: { desk: true } }),
  verify: (name, audio, query) => upload(at(name, "/verify"), audio, { ...query, align: true }),
  undo: (name, take) => change(at(name, "/undo"), {}, take.id),
  unlock: (name) => request("POST", at(name, "/unlock")),
  abandon: (name) => request("DELETE", at(name, "/replacement")),
  erase: (name) => request("DELETE", at(name)).catch(unlessGone),
  stats: (query) => request("GET", "stats", { query }),
  watchlist: () => request("GET", "watchlist"),
  watch: (label, audio, query) => request("POST", `${watched(label)}/takes`, { audio, query }),
  unwatch: (label) => request("DELETE", watched(label)).catch(unlessGone),
};
