// Calls to the server.

export class Refused extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  /** Whether asking the same again could help. */
  get passing() {
    return this.status === 0 || this.status >= 500;
  }
}

export const keepToken = (token) => sessionStorage.setItem("token", token);

/** `body` is a File, or an object to send as JSON. Without one, the request is a GET. */
export async function call(path, { query = {}, body, signal } = {}) {
  const token = sessionStorage.getItem("token");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  if (body && !(body instanceof File)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  let response, answer;
  try {
    response = await fetch(`api/${path}?${new URLSearchParams(given)}`, { method: body ? "POST" : "GET", headers, body, signal });
    answer = await response.json().catch(() => null);
  } catch {
    throw new Refused(0, "The server cannot be reached. Is `cup serve` still running?");
  }
  if (response.ok && answer) return answer;
  throw new Refused(response.status, answer?.detail ?? `The server failed to answer (status ${response.status}).`);
}

/** A line of requests in which only the newest counts: a slow answer never overwrites a later one. */
export class Newest {
  #controller;

  cancel() {
    this.#controller?.abort();
  }

  async call(path, options, onAnswer, onRefusal) {
    this.cancel();
    const { signal } = (this.#controller = new AbortController());
    const [handle, result] = await call(path, { ...options, signal }).then(
      (answer) => [onAnswer, answer],
      (refusal) => [onRefusal, refusal],
    );
    if (!signal.aborted) handle(result);
  }
}
