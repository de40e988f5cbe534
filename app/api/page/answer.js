// The answer for one specimen: any doubt about it first, and then a name or a shortlist.

import { breakable, bringIntoView, byId, element, listed, paragraph, shareBar } from "./dom.js";
import { markOf } from "./marks.js";
import { noteItems } from "./options.js";
import { part } from "./state.js";
import { wingFigure } from "./wing.js";

const ATYPICAL = 0.05;
const LIKELY = 0.7; // a shortlist of one can be less sure than this, since it is right only on average
const LEADING_CLASSES = 4;
const NAMED_IN_A_HEADLINE = 3;

const showWing = wingFigure(byId("specimen-wing"), "wing");

/** @type {(answer: Answer) => string} */
function headline({ label, probabilities, unfamiliar, shortlist }) {
  if (unfamiliar) return "Unfamiliar";
  if (label === null) return "No answer";
  if (!shortlist || shortlist.length === 1) return (probabilities?.[label] ?? 1) < LIKELY ? `Perhaps ${label}` : label;
  if (shortlist.length > NAMED_IN_A_HEADLINE) return `One of ${shortlist.length} classes`;
  return new Intl.ListFormat("en-GB", { type: "disjunction" }).format(shortlist);
}

/** @type {(answer: Answer, now: State) => Content[]} */
function candidates(answer, now) {
  const { label, scores, probabilities, shortlist, typicality, unfamiliar, error } = answer;
  if (label === null || !scores) return [paragraph("warning", error ?? "It got no answer.")];
  const verdict = paragraph("verdict", ...breakable(headline(answer)));
  if (unfamiliar) {
    const why = `It is unlike any specimen that the model learnt from, so the nearest class, ${label}, is only a guess. Check the measurements and their units.`;
    return [verdict, paragraph("warning", why)];
  }
  const leading = Object.keys(scores)
    .sort((a, b) => scores[b] - scores[a])
    .slice(0, LEADING_CLASSES);
  if (!probabilities) return [verdict, paragraph("", `Next: ${listed(leading.slice(1))}.`)];
  const isUnsure = shortlist !== null && shortlist.length > 1;
  const odd = `Atypical: under ${100 * ATYPICAL}% of known specimens look as odd. Check the measurements. It may also be of a class that the model lacks.`;
  const bars = (isUnsure ? shortlist : leading).map((name) =>
    shareBar(name, probabilities[name], markOf(now, name).colour),
  );
  return [
    (typicality ?? 1) < ATYPICAL ? paragraph("warning", odd) : "",
    verdict,
    isUnsure ? paragraph("quiet", "No one name is sure. Such a shortlist holds the truth nine times in ten.") : "",
    element("div", { className: "shares" }, ...bars),
  ];
}

/** @type {(answer: Named) => Content[]} */
const remarks = ({ filled, new_source: isFromElsewhere, notes }) => [
  isFromElsewhere ? paragraph("quiet", "These are the cautious figures, for a specimen from a new source.") : "",
  filled ? paragraph("quiet", `Estimated from the rest: ${listed(filled)}.`) : "",
  element("ul", { className: "notes" }, ...noteItems(notes)),
];

part(["answer", "tapped", "marks"], (now) => {
  const { version, answer, tapped } = now;
  // On a phone the answer stands above the plot, which must stay under the finger that tapped it.
  const [box, top] = [byId("naming-result"), byId("map").getBoundingClientRect().top];
  box.style.minHeight = tapped ? `${box.offsetHeight}px` : "";
  byId("answer").replaceChildren(...(answer ? [...candidates(answer, now), ...remarks(answer)] : []));
  if (answer?.alignment && tapped === "region")
    byId("answer").append(paragraph("quiet", "No specimen lies here. The wing below is what this point stands for."));
  showWing(version, answer?.alignment);
  byId("map-answer").textContent = answer && tapped ? `✖ ${headline(answer)}` : "";
  if (tapped) scrollBy(0, byId("map").getBoundingClientRect().top - top);
  else if (answer) bringIntoView(byId("answer"));
});
