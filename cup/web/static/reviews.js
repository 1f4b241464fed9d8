// The list of reviews: a known reader's to read, or a newcomer's to write.

import { byId, count, element, isolated } from "./dom.js";

const PAGE = 20;
/** In characters: a longer stretch with no highlight is folded to its ends. */
const LONGEST_GAP = 260;
const CONTEXT = 90;

/** Those that the profile quotes come first. */
export function showKnownReviews(reviews) {
  const quoted = (review) => review.parts.some((part) => part.chosen);
  showRows([...reviews].sort((a, b) => quoted(b) - quoted(a) || b.liked - a.liked), knownRow);
}

export function showOwnReviews(reviews, onChange, onRemove) {
  showRows(reviews, (review) => ownRow(review, onChange, onRemove));
}

/** Under each of a newcomer's reviews, shows what the profile took from it. */
export function markOwnReviews(reviews) {
  const parts = new Map(reviews.map((review) => [review.item_id, review.parts]));
  for (const row of byId("reviews").children) {
    const chosen = (parts.get(row.dataset.item) ?? []).filter((part) => part.chosen);
    row.querySelector(".review").replaceChildren(...chosen.flatMap(({ text }) => [element("mark", {}, text), " "]));
  }
}

/** Takes the highlight from words that an edit has removed from the profile. */
export function followEdits(profile) {
  const plain = (text) => text.toLowerCase().replace(/\s+/g, " ");
  const kept = plain(profile);
  for (const mark of byId("reviews").querySelectorAll("mark")) {
    mark.classList.toggle("dropped", !kept.includes(plain(mark.textContent)));
  }
}

function showRows(reviews, rowOf) {
  const list = byId("reviews");
  const more = byId("more-reviews");
  const extend = () => {
    list.append(...reviews.slice(list.children.length, list.children.length + PAGE).map(rowOf));
    const left = reviews.length - list.children.length;
    more.hidden = left <= 0;
    more.textContent = `Show more (${count(left, "review")} left)`;
  };
  list.replaceChildren();
  extend();
  more.onclick = () => {
    extend();
    more.dispatchEvent(new Event("extended"));
  };
  byId("no-reviews").hidden = reviews.length > 0;
}

function knownRow({ title, rating, liked, parts }) {
  const words = [liked ? "Liked" : "Not a like", rating === null ? "" : ` · ${Number(rating.toFixed(2))}`];
  const verdict = element("span", { class: liked ? "verdict liked" : "verdict" }, words);
  const text = element("p", { class: "review", dir: "auto" }, passages(parts, true));
  const row = element("li", {}, element("div", { class: "line" }, element("h3", {}, isolated(title)), verdict), text);
  if (parts.some(isLongGap)) {
    const toggle = ({ currentTarget: button }) => {
      const fold = button.getAttribute("aria-expanded") === "true";
      text.replaceChildren(...passages(parts, fold));
      button.setAttribute("aria-expanded", !fold);
      button.textContent = fold ? "Read it all" : "Show less";
      followEdits(byId("profile").value);
    };
    row.append(element("button", { type: "button", class: "link unfold", "aria-expanded": "false", onclick: toggle }, "Read it all"));
  }
  return row;
}

const isLongGap = (part) => !part.chosen && part.text.length > LONGEST_GAP;

function passages(parts, folded) {
  return parts.map((part, place) => {
    if (part.chosen) return element("mark", {}, part.text);
    if (!folded) return part.text;
    const text = part.text.replace(/\s+/g, " ");
    if (!isLongGap(part) || text.length <= 2 * CONTEXT) return text;
    const start = text.slice(0, parts.length === 1 ? 2 * CONTEXT : CONTEXT).replace(/ \S*$/, "");
    return `${start} […] ${place === parts.length - 1 ? "" : text.slice(-CONTEXT).replace(/^\S* /, "")}`;
  });
}

function ownRow(review, onChange, onRemove) {
  const change = (fields) => {
    Object.assign(review, fields);
    onChange();
  };
  const choice = (label, liked) => {
    const radio = { type: "radio", name: `liked ${review.item_id}`, checked: review.liked === liked, onchange: () => change({ liked, rating: null }) };
    return element("label", {}, element("input", radio), element("span", {}, label));
  };
  const remove = { type: "button", class: "link", "aria-label": `Remove ${review.title}`, onclick: () => onRemove(review) };
  const box = {
    rows: 2,
    dir: "auto",
    maxlength: 100000,
    placeholder: "What did you make of it?",
    "aria-label": `Your review of ${review.title}`,
    oninput: (event) => change({ text: event.target.value }),
  };
  return element(
    "li",
    { "data-item": review.item_id },
    element("div", { class: "line" }, element("h3", {}, isolated(review.title)), element("button", remove, "Remove")),
    element("fieldset", { class: "switch", "aria-label": `Verdict on ${review.title}` }, choice("Liked", true), choice("Not for me", false)),
    element("textarea", box, review.text),
    element("p", { class: "review", dir: "auto" }),
  );
}
