// The profile's box, with its method and its token count.

import { byId, element } from "./dom.js";

export function offerMethods({ methods, method }) {
  const options = methods.map((name) => element("option", { value: name }, name.replaceAll("-", " "), name === method && " (the model’s)"));
  byId("method").replaceChildren(...options);
}

/** Undefined stands for the model's own, which is the first. */
export const chosenMethod = () => (byId("method").selectedIndex > 0 ? byId("method").value : undefined);

export function showProfile(text, edited) {
  if (byId("profile").value !== text) byId("profile").value = text;
  byId("reset").hidden = !edited;
  byId("edit-hint").hidden = edited;
}

export function showTokens(tokens, budget) {
  const over = tokens > budget;
  byId("meter").style.width = `${Math.min(100, (100 * tokens) / budget)}%`;
  byId("tokens").textContent = `${tokens} of ${budget} tokens${over ? ": the end is not read" : ""}`;
  byId("tokens").classList.toggle("over", over);
}
