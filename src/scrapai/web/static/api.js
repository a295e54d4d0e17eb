// Calls to the HTTP API, and the token that they carry.

// A screen that is drawn anew between the press and the release of a button loses the click.
let pressedAt = 0;
addEventListener("pointerdown", () => (pressedAt = Date.now()));
for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => (pressedAt = 0));

async function whenReleased() {
  while (Date.now() - pressedAt < 1000) await new Promise((resolve) => setTimeout(resolve, 50));
}

export class ApiError extends Error {
  constructor(status, message, problems = []) {
    super(message);
    this.status = status;
    this.problems = problems;
  }
}

export function signIn(token) {
  localStorage.setItem("scrapai.token", token);
}

/** Move the token out of the address bar, where it would be seen and bookmarked. */
export function takeTokenFromUrl() {
  const token = new URLSearchParams(location.search).get("token");
  if (!token) return;
  signIn(token);
  history.replaceState(null, "", location.pathname + location.hash);
}

/** An integer that a double would round keeps its digits, in browsers that allow it. */
export function parseJson(text) {
  if (!JSON.rawJSON || !/\d{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (key, value, { source }) =>
    typeof value === "number" && /^-?\d+$/.test(source) && !Number.isSafeInteger(value)
      ? JSON.rawJSON(source)
      : value,
  );
}

export function apiUrl(path, query = {}) {
  const pairs = Object.entries(query).flatMap(([key, values]) =>
    [values]
      .flat()
      .filter((one) => one != null && one !== "")
      .map((one) => [key, one]),
  );
  return `api/${path}${pairs.length ? "?" : ""}${new URLSearchParams(pairs)}`;
}

export async function call(method, path, { query, body, signal } = {}) {
  const headers = {
    Authorization: `Bearer ${localStorage.getItem("scrapai.token") ?? ""}`,
    "Content-Type": "application/json",
  };
  let reply, text;
  try {
    reply = await fetch(apiUrl(path, query), {
      method,
      headers,
      signal,
      body: JSON.stringify(body),
    });
    text = await reply.text();
    await whenReleased();
    signal?.throwIfAborted();
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw new ApiError(0, "The server does not answer. Is `scrapai serve` still running?");
  }
  const isJson = text && reply.headers.get("Content-Type")?.includes("json");
  const data = isJson ? parseJson(text) : null;
  if (reply.ok) return data;
  const message = data?.error ?? `The server failed with status ${reply.status}. See its log.`;
  throw new ApiError(reply.status, message, data?.problems);
}

/** Calls about one spider. */
export function spiderApi({ name, project }, signal) {
  const pathOf = (part) => `spiders/${encodeURIComponent(name)}${part && "/"}${part}`;
  const send = (method) => (part, query, body) =>
    call(method, pathOf(part), { query: { project, ...query }, body });
  return {
    get: (part, query, own = signal) =>
      call("GET", pathOf(part), { query: { project, ...query }, signal: own }),
    post: send("POST"),
    put: send("PUT"),
    url: (part, query) => apiUrl(pathOf(part), { project, ...query }),
  };
}

/** Repeat `refresh` while the screen is shown. Gives a function that runs it at once. */
export function poll(signal, refresh, isBusy) {
  const banner = document.getElementById("offline");
  let timer;
  const plan = () => {
    clearTimeout(timer);
    if (!signal.aborted) timer = setTimeout(tick, isBusy() ? 700 : 5000);
  };
  async function tick() {
    try {
      if (!document.hidden) await refresh();
      banner.textContent = "";
    } catch (error) {
      if (!signal.aborted)
        banner.textContent = `Not up to date. ${error.message.replaceAll("`", "")}`;
    }
    plan();
  }
  signal.addEventListener("abort", () => {
    clearTimeout(timer);
    banner.textContent = "";
  });
  plan();
  return tick;
}
