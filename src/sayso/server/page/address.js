// Every view has an address after the #, such as #/callers/zoe/enrol.

export const addressOf = (name, step) =>
  `#/callers/${encodeURIComponent(name)}${step ? `/${step}` : ""}`;

/** The parts of the current address: the section, a caller's name, and a step. */
export function address() {
  try {
    return location.hash.split("/").slice(1).map(decodeURIComponent);
  } catch {
    return ["unreadable"];
  }
}
