// Two kinds of bar chart, made of plain elements. Each holds its figures as text too.

import { element } from "./dom.js";
import { DECISIONS } from "./wording.js";

const DAY = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", timeZone: "UTC" });

export const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

function bar(tone, side, share) {
  const made = element(`span.bar.${tone}`);
  made.style[side] = `${100 * share}%`;
  return made;
}

/** A column for each day, stacked by decision. */
export function columns(days) {
  const decisions = Object.keys(DECISIONS);
  const most = Math.max(...days.map((day) => sum(Object.values(day.decisions))));
  if (most <= 0) return element("p.muted", "None in this period.");
  const top = roundedUp(most);
  const date = ({ day }) => DAY.format(new Date(day));
  const stacks = days.map((day) => {
    const parts = decisions.map((each) => bar(each, "height", day.decisions[each] / top));
    const figures = decisions.map(
      (each) => `${day.decisions[each]} ${DECISIONS[each].toLowerCase()}`,
    );
    const title = `${date(day)}: ${figures.join(", ")}`;
    return Object.assign(element("span.stack", ...parts), { title, role: "img" });
  });
  const keys = decisions.map((each) => {
    const total = sum(days.map((day) => day.decisions[each]));
    return element(
      "span",
      element(`i.${each}`),
      DECISIONS[each],
      element("b", total.toLocaleString()),
    );
  });
  return element(
    "div.columns",
    element("p.legend", ...keys),
    element("p.scale", ...[top, top / 2, 0].map((tick) => element("span", tick.toLocaleString()))),
    element("div.plot", ...stacks),
    element("p.dates", element("span", date(days[0])), element("span", date(days.at(-1)))),
  );
}

/** To a round number whose half is whole too. */
function roundedUp(most) {
  const step = 2 * 10 ** Math.max(0, Math.floor(Math.log10(most / 2)));
  return step * Math.ceil(most / step);
}

/** A bar for each row, which is an element as its label and a number. */
export function ranking(rows) {
  const most = Math.max(...rows.map(([, number]) => number));
  return element(
    "ul.ranking",
    ...rows.map(([label, number]) =>
      element(
        "li",
        label,
        element("span", bar("busy", "width", number / most)),
        element("span.number", number.toLocaleString()),
      ),
    ),
  );
}
