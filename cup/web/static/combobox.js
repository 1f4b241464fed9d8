// An input that suggests as one types, following the ARIA combobox pattern.

import { Newest } from "./api.js";
import { debounced, element } from "./dom.js";

/** `options` turns an answer of `path` into [{value, label}]; `nothing` is said when there are none. */
export function combobox(input, { path, options, choose, nothing }) {
  const list = element("ul", { id: `${input.id}-options`, role: "listbox", "aria-label": "Suggestions", hidden: "" });
  const requests = new Newest();
  let offered = [];
  let offeredFor = null;
  let active = 0;
  let wanted = false;

  function show(open) {
    list.hidden = !open;
    input.setAttribute("aria-expanded", open);
    if (!open) input.removeAttribute("aria-activedescendant");
  }

  function close() {
    wanted = false;
    offeredFor = null;
    requests.cancel();
    show(false);
  }

  function activate(place) {
    active = (place + offered.length) % offered.length;
    [...list.children].forEach((option, index) => option.setAttribute("aria-selected", index === active));
    input.setAttribute("aria-activedescendant", list.children[active].id);
  }

  function pick(place) {
    close();
    choose(offered[place].value);
  }

  function offer(found, otherwise) {
    offered = found;
    const rows = found.map(({ label }, place) =>
      element("li", { id: `${list.id}-${place}`, role: "option", onclick: () => pick(place) }, label),
    );
    list.replaceChildren(...(rows.length ? rows : [element("li", { class: "soft", role: "status" }, otherwise)]));
    show(true);
    if (rows.length) activate(0);
  }

  function suggest(thenPick = false) {
    const typed = input.value;
    const onAnswer = (answer) => {
      offeredFor = typed;
      offer(options(answer), nothing);
      if (thenPick && offered.length) pick(0);
    };
    wanted = false;
    requests.call(path, { query: { q: typed } }, onAnswer, (refusal) => offer([], refusal.message));
  }

  const suggestSoon = debounced(() => wanted && suggest(), 80);
  input.addEventListener("input", () => {
    wanted = true;
    suggestSoon();
  });
  input.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    const current = offeredFor === input.value && offered.length > 0;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) current ? activate(active + step) : suggest();
    // A quick typist's Enter must not take a suggestion that was made for earlier letters.
    else if (event.key === "Enter") current ? pick(active) : suggest(input.value.trim() !== "");
    else if (event.key === "Escape") close();
    else return;
    event.preventDefault();
  });
  input.addEventListener("blur", close);
  list.addEventListener("mousedown", (event) => event.preventDefault()); // keeps the focus in the input

  const attributes = { role: "combobox", "aria-autocomplete": "list", "aria-controls": list.id, autocomplete: "off", autocapitalize: "off" };
  for (const [name, value] of Object.entries(attributes)) input.setAttribute(name, value);
  input.after(list);
  show(false);
}
