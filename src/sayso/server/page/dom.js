// Elements are built from templates and text nodes alone, so a name can never become markup.

import { explain } from "./wording.js";

/** From a tag with its classes, such as "td.muted". Children that are absent are left out. */
export function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  made.append(...children.filter((child) => child || child === 0));
  return made;
}

export const badge = (tone, text) => element(`span.badge.${tone}`, text);

/** A fresh copy of a template of index.html: its `root`, and each element that has an id. */
export function copyOf(template) {
  const root = document.importNode(document.querySelector(`template#${template}`).content, true);
  const named = [...root.querySelectorAll("[id]")].map((each) => [each.id, each]);
  return { root, ...Object.fromEntries(named) };
}

/** Set text only if it is new, so that a screen reader does not read it out again. */
export function write(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/** Show an error at the top of the page, or with no error, clear the last one. */
export function report(error) {
  if (error?.name === "AbortError") return; // the user has signed out or moved on
  document.getElementById("problem").textContent = error ? explain(error) : "";
}

/** A handler that shows its button as busy, acts once on a double click, and reports failure. */
export function action(work) {
  return async (event) => {
    event.preventDefault();
    const button = event.submitter ?? event.currentTarget;
    if (button.ariaDisabled || event.detail > 1) return;
    button.ariaDisabled = "true"; // `disabled` would drop the focus
    report();
    try {
      await work();
    } catch (error) {
      report(error);
    } finally {
      button.ariaDisabled = null;
    }
  };
}

/** Each call of the result begins a turn, and gives a signal that the next turn aborts. */
export function turns(within) {
  let current;
  return () => {
    current?.abort();
    current = new AbortController();
    return within ? AbortSignal.any([within, current.signal]) : current.signal;
  };
}

/** Ask before something that cannot be taken back. When `signal` aborts, the answer is no. */
export function confirmed(question, meaning, verb, signal) {
  const ui = copyOf("question");
  ui.asking.textContent = question;
  ui.meaning.textContent = meaning;
  ui.yes.textContent = verb;
  ui.dialog.onclick = (event) => {
    if (event.detail > 1) event.preventDefault();
  };
  document.body.append(ui.root);
  ui.dialog.showModal();
  signal.addEventListener("abort", () => ui.dialog.close());
  return new Promise((resolve) => {
    ui.dialog.onclose = () => {
      ui.dialog.remove();
      resolve(ui.dialog.returnValue === "yes");
    };
  });
}

/** Put the focus at the start of a part of the page: on its heading, or in a form on the first field. */
export function focusOn(part) {
  const shown = (selector) => [...part.querySelectorAll(selector)].find((e) => e.checkVisibility());
  const heading = shown("h2");
  const form = heading?.closest("form");
  const target = (form && shown("form input")) ?? heading;
  if (target?.matches("h2")) target.tabIndex = -1;
  target?.focus({ preventScroll: true });
  return Boolean(target);
}

/** Whenever the focused control is hidden or removed, give the focus to the part that held it. */
export function keepFocus() {
  let path = [];
  addEventListener("focusin", (event) => {
    path = event.composedPath();
  });
  new MutationObserver(() => {
    const [last, ...holders] = path;
    if (last && !last.checkVisibility()) holders.some((e) => e.checkVisibility?.() && focusOn(e));
  }).observe(document.body, { subtree: true, childList: true, attributeFilter: ["hidden"] });
}
