// Building elements. Strings only ever become text nodes, so nobody's words can act as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else if (value !== false) made.setAttribute(name, value);
  }
  made.append(...children.flat().filter(Boolean));
  return made;
}

/** Keeps a right-to-left title from reordering the words around it. */
export const isolated = (text) => element("bdi", {}, text);

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** Shows a message of the kind "note", "empty", "error" or "unseen" in a status region, or clears it. */
export function tell(id, kind, text, retry) {
  const again = retry && element("button", { type: "button", class: "link", onclick: retry }, "Try again");
  byId(id).replaceChildren(...(kind ? [element("p", { class: kind }, text, again)] : []));
}

export function debounced(action, milliseconds) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, milliseconds);
  };
}
