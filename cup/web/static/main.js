// Holds who is reading, and keeps the profile, the reviews and the list in step with them.

import { call, keepToken, Newest } from "./api.js";
import { combobox } from "./combobox.js";
import { byId, count, debounced, element, isolated, tell } from "./dom.js";
import { chosenMethod, offerMethods, showProfile, showTokens } from "./profile.js";
import { Results } from "./results.js";
import { followEdits, markOwnReviews, showKnownReviews, showOwnReviews } from "./reviews.js";

const TYPING_PAUSE = 300;
const NO_PROFILE = { text: "", tokens: 0, reviews: [] };

// `profile` is null while it is awaited, and `edit` is null until the profile's box is typed in.
const reader = { user: undefined, profile: null, edit: null };
const newcomer = { reviews: [], profile: NO_PROFILE, edit: null };
let person = reader;
let about;

const profiles = new Newest();
const results = new Results((tokens) => showTokens(tokens, about.budget));
const refuse = (refusal, retry) => tell("who-status", "error", refusal.message, refusal.passing && retry);
const sendable = ({ item_id, rating, liked, text }) => ({ item_id, rating, liked, text });

function profileText() {
  const tastes = person === newcomer ? byId("tastes").value.trim() : "";
  return person.edit ?? [tastes, person.profile?.text].filter(Boolean).join("\n");
}

function showText() {
  showProfile(profileText(), person.edit !== null);
  followEdits(profileText());
}

function recommend() {
  showText();
  if (!person.profile) return;
  const text = profileText();
  const unchanged = text === person.profile.text;
  const reviews = person.reviews?.length ? person.reviews.map(sendable) : undefined;
  if (unchanged || !text) showTokens(text ? person.profile.tokens : 0, about.budget);
  if (person === newcomer && !reviews && !text.trim()) {
    results.showFor(null, "Describe your tastes or review a title, and your list appears here.");
  } else {
    results.showFor({ user: person.user, reviews, text: unchanged && !chosenMethod() ? undefined : text });
  }
}

function loadProfile() {
  const method = chosenMethod();
  const setBusy = (busy) => byId("profile").setAttribute("aria-busy", busy);
  const onAnswer = (profile) => {
    setBusy(false);
    if (byId("who-status").querySelector(".error")) tell("who-status");
    person.profile = profile;
    (person === reader ? showKnownReviews : markOwnReviews)(profile.reviews);
    recommend();
    if (profile.version > 0 && profile.version !== about.version) call("model").then(showAbout, () => {});
  };
  const onRefusal = (refusal) => {
    setBusy(false);
    refuse(refusal, loadProfile);
    results.showFor(null, "There is no profile to recommend from.");
  };
  profiles.cancel();
  if (person === newcomer && !newcomer.reviews.length) return onAnswer(NO_PROFILE);
  const request = person === reader ? { query: { user: reader.user, method } } : { body: { reviews: newcomer.reviews.map(sendable), method } };
  setBusy(true);
  profiles.call("profile", request, onAnswer, onRefusal);
}

const loadProfileSoon = debounced(loadProfile, TYPING_PAUSE);
const recommendSoon = debounced(recommend, TYPING_PAUSE);

/** The address says who is reading, so that links and the back button work. Its fragment never reaches a server. */
function followAddress() {
  const address = new URLSearchParams(location.hash.slice(1));
  const user = address.get("user");
  person = address.has("newcomer") ? newcomer : reader;
  if (person === reader && !user) return pickAtRandom(true);
  document.querySelector(`[name=mode][value=${person === reader ? "reader" : "newcomer"}]`).checked = true;
  document.querySelector("main").classList.toggle("newcomer", person === newcomer);
  byId("reader-start").hidden = person !== reader;
  byId("newcomer-start").hidden = person !== newcomer;
  tell("who-status");
  if (person === reader) {
    if (user !== reader.user) Object.assign(reader, { user, profile: null, edit: null });
    byId("user").value = user;
    showKnownReviews([]);
  } else {
    listOwnReviews();
  }
  showText();
  showTokens(0, about.budget);
  results.showFor(null);
  loadProfile();
}

const addressOf = (user) => `#${new URLSearchParams(user === undefined ? {} : { user })}`;

function visit(user) {
  byId("user").value = user;
  location.hash = addressOf(user);
}

async function pickAtRandom(instead = false) {
  try {
    const { users } = await call("users", { query: { limit: 2 } });
    const user = users.find((other) => other !== reader.user) ?? users[0];
    if (!instead) visit(user);
    else if (person === reader) location.replace(addressOf(user));
  } catch (refusal) {
    refuse(refusal, () => pickAtRandom(instead));
  }
}

function listOwnReviews() {
  showOwnReviews(newcomer.reviews, loadProfileSoon, (removed) => {
    setOwnReviews(newcomer.reviews.filter((review) => review !== removed));
    byId("title").focus();
  });
}

function setOwnReviews(reviews) {
  newcomer.reviews = reviews;
  if (person !== newcomer) return;
  listOwnReviews();
  loadProfile();
}

function reviewTitle({ item_id, title }) {
  const review = newcomer.reviews.find((own) => own.item_id === item_id) ?? { item_id, title, liked: true, rating: null, text: "" };
  setOwnReviews([review, ...newcomer.reviews.filter((own) => own !== review)]);
  byId("title").value = "";
  byId("reviews").querySelector("textarea").focus();
}

async function readFile(file) {
  if (!file) return;
  if (file.size > about.max_body_bytes) {
    return tell("who-status", "error", `The file is larger than the limit of ${about.max_body_bytes / 2 ** 20} MB.`);
  }
  tell("who-status", "note", "Reading the file…");
  try {
    const { reviews, read, matched, problems } = await call("reviews", { body: file });
    const written = new Set(newcomer.reviews.map((review) => review.item_id));
    setOwnReviews([...newcomer.reviews, ...reviews.filter((review) => !written.has(review.item_id))]);
    const skipped = problems.length ? ` Some rows could not be read. ${problems[0]}.` : "";
    tell("who-status", "note", `Found ${matched.toLocaleString("en")} of the file’s ${count(read, "review")} in this catalogue.${skipped}`);
  } catch (refusal) {
    refuse(refusal, () => readFile(file));
  }
}

function listen() {
  const on = (id, name, action) => byId(id).addEventListener(name, action);
  addEventListener("hashchange", () => about && followAddress());
  for (const radio of document.getElementsByName("mode")) {
    radio.addEventListener("change", () => (location.hash = radio.value === "reader" ? addressOf(reader.user) : "#newcomer"));
  }
  combobox(byId("user"), {
    path: "users",
    options: ({ users }) => users.map((user) => ({ value: user, label: user })),
    choose: visit,
    nothing: "No reader has such an id.",
  });
  combobox(byId("title"), {
    path: "titles",
    options: ({ items }) => items.map((item) => ({ value: item, label: [isolated(item.title), " ", element("span", { class: "soft" }, item.author)] })),
    choose: reviewTitle,
    nothing: "No such title is in the catalogue.",
  });
  on("user", "focus", () => byId("user").select());
  on("random", "click", () => pickAtRandom());
  on("method", "change", () => {
    person.edit = null;
    loadProfile();
  });
  on("tastes", "input", () => {
    showText();
    recommendSoon();
  });
  on("profile", "input", () => {
    person.edit = byId("profile").value;
    showText();
    recommendSoon();
  });
  on("reset", "click", () => {
    person.edit = null;
    recommend();
    byId("profile").focus();
  });
  on("more-reviews", "extended", () => {
    if (person === newcomer) markOwnReviews(newcomer.profile.reviews);
    showText();
  });
  on("file", "change", (event) => {
    readFile(event.target.files[0]);
    event.target.value = "";
  });
  // Anywhere on the page, or a near miss would make the browser leave it, and lose what was typed.
  for (const name of ["dragover", "dragleave", "drop"]) {
    addEventListener(name, (event) => {
      if (!about || !event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      byId("drop").classList.toggle("over", name === "dragover");
      if (name !== "drop") return;
      if (person !== newcomer) {
        history.pushState(null, "", "#newcomer");
        followAddress();
      }
      readFile(event.dataTransfer.files[0]);
    });
  }
  on("unlock", "submit", (event) => {
    event.preventDefault();
    keepToken(byId("token").value.trim());
    start();
  });
}

function showAbout(model) {
  if (model.method !== about?.method) offerMethods(model);
  about = model;
  byId("about").textContent = `Model ${about.version} · ${count(about.users, "reader")} · ${count(about.items, "item")}`;
}

async function start() {
  tell("starting", "empty", "Loading…");
  try {
    showAbout(await call("model"));
  } catch (refusal) {
    if (refusal.status !== 401) return tell("starting", "error", refusal.message, start);
    tell("starting");
    if (!byId("unlock").hidden) tell("unlock-status", "error", "That is not the token.");
    byId("unlock").hidden = false;
    return byId("token").select();
  }
  tell("starting");
  byId("unlock").hidden = true;
  document.querySelector("main").hidden = false;
  followAddress();
}

listen();
start();
