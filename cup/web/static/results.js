// The list of recommendations, with its search box.

import { Newest } from "./api.js";
import { byId, count, debounced, element, isolated, tell } from "./dom.js";

const PAGE = 10;
const MOST = 100;
const TAGS_SHOWN = 4;

export class Results {
  #requests = new Newest();
  #list = byId("results");
  #k = PAGE;
  #like = null;
  #person = null;
  /** The list before the profile was changed, which later ones are compared with. */
  #baseline = {};

  /** `onTokens` hears how long the profile's text is. */
  constructor(onTokens) {
    this.onTokens = onTokens;
    const search = () => this.#narrow(null);
    const searchSoon = debounced(() => this.#like || search(), 250);
    byId("query").addEventListener("input", () => {
      this.#like = null;
      searchSoon();
    });
    byId("search").addEventListener("submit", (event) => {
      event.preventDefault();
      search();
    });
    byId("everything").addEventListener("click", () => this.#turnTo(null));
    byId("more").addEventListener("click", () => {
      this.#k += PAGE;
      this.#load();
    });
  }

  /** `person` has the request's user, reviews and text. With null, `otherwise` is said, or the list is awaited. */
  showFor(person, otherwise) {
    this.#person = person;
    if (person) return this.#load();
    this.#requests.cancel();
    this.#settle([], otherwise && "empty", otherwise);
    this.#list.setAttribute("aria-busy", !otherwise);
  }

  #narrow(like) {
    this.#like = like;
    this.#k = PAGE;
    this.#load();
  }

  #turnTo(like) {
    byId("query").value = "";
    this.#narrow(like);
    byId("results-heading").focus();
  }

  #load() {
    const query = byId("query").value.trim() || undefined;
    const like = this.#like;
    const heading = like ? ["More like ", isolated(like.title)] : query ? ["Matches for “", isolated(query), "”"] : ["Recommended"];
    byId("results-heading").replaceChildren(...heading);
    byId("everything").hidden = !like && !query;
    if (!this.#person) return;

    const body = { ...this.#person, k: this.#k, like: like?.item_id, query, evidence: true };
    this.#list.setAttribute("aria-busy", true);
    this.#requests.call(
      "recommendations",
      { body },
      (answer) => this.#show(answer, body),
      (refusal) => this.#settle([], "error", refusal.message, refusal.passing && (() => this.#load())),
    );
  }

  #show({ items, tokens }, { user, text, like, query, k }) {
    const key = JSON.stringify([user, like, query, k]);
    if (text === undefined) this.#baseline = { key, ids: items.map((item) => item.item_id) };
    else this.onTokens(tokens);
    const before = user !== undefined && this.#baseline.key === key ? this.#baseline.ids : null;
    const rows = items.map((item) => this.#row(item, before));
    const none = like || query ? "Nothing matches that this reader has not reviewed." : "This reader has reviewed everything.";
    this.#settle(rows, rows.length ? "unseen" : "empty", rows.length ? count(rows.length, "recommendation") : none);
    byId("more").hidden = items.length < k || k >= MOST;
  }

  #settle(rows, kind, message, retry) {
    this.#list.replaceChildren(...rows);
    this.#list.setAttribute("aria-busy", false);
    if (!rows.length) byId("more").hidden = true;
    tell("results-status", kind, message, retry);
  }

  #row(item, before) {
    const facts = [item.author, item.tags.slice(0, TAGS_SHOWN).join(", ")].filter(Boolean).join(" · ");
    const similar = { type: "button", class: "link", "aria-label": `More like this: ${item.title}`, onclick: () => this.#turnTo(item) };
    return element(
      "li",
      {},
      element("div", { class: "place" }, String(item.rank), before && movement(item, before)),
      element(
        "div",
        {},
        element("div", { class: "line" }, element("h3", {}, isolated(item.title)), element("button", similar, "More like this")),
        facts && element("p", { class: "soft clamped" }, facts),
        item.description && element("p", { class: "blurb clamped", dir: "auto" }, item.description),
        reasons(item.evidence),
      ),
    );
  }
}

function movement(item, before) {
  const earlier = before.indexOf(item.item_id) + 1;
  const gain = earlier - item.rank;
  if (!earlier) return element("small", { class: "up", title: "Not listed with the original profile" }, "new");
  if (!gain) return null;
  const attributes = { class: gain > 0 && "up", title: `Number ${earlier} with the original profile` };
  return element("small", attributes, `${gain > 0 ? "▲" : "▼"}${Math.abs(gain)}`);
}

function reasons(evidence) {
  const strongest = evidence.find(({ kind }) => kind === "sentence");
  const liked = evidence.filter(({ kind }) => kind === "item");
  if (!evidence.length) return null;
  return element(
    "dl",
    { class: "why", "aria-label": "Why" },
    strongest && [element("dt", {}, "Profile"), element("dd", { class: "clamped" }, "“", isolated(strongest.text), "”")],
    liked.length && [
      element("dt", {}, "Liked"),
      element("dd", {}, liked.flatMap(({ text }, place) => [place && " · ", isolated(text)])),
    ],
  );
}
