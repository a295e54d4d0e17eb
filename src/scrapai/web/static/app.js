// Chooses the screen from the address, and shows it.

import { takeTokenFromUrl } from "./api.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { builderScreen } from "./screens/builder.js";
import { overviewScreen } from "./screens/overview.js";
import { signInScreen } from "./screens/sign-in.js";
import { spiderScreen } from "./screens/spider.js";
import { empty, failure, loading } from "./ui.js";

const main = document.querySelector("main");
let leaving = new AbortController();
let context = null;

/**
 * A screen is given a `signal` that aborts when it is left, and the address's `query`. It may set
 * `hasUnsavedWork`, to have the user asked before it is left.
 */
async function show() {
  const isFirst = context === null;
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  const [path, search] = location.hash.slice(2).split(/\?(.*)/s);
  context = { signal, query: new URLSearchParams(search), reload: show };
  const isBuilder = path === "build";
  document.getElementById("to-builder").ariaCurrent = isBuilder ? "page" : null;
  document.getElementById("to-spiders").ariaCurrent = isBuilder ? null : "page";
  fill(main, loading());
  let screen;
  try {
    screen = await screenAt(path.split("/").map(decodeURIComponent));
  } catch (error) {
    screen =
      error.status === 401
        ? signInScreen(context)
        : [h("h1.visually-hidden", "Error"), failure(error, show)];
  }
  if (signal.aborted) return;
  fill(main, screen);
  document.title = `${main.querySelector("h1")?.textContent ?? "Not found"} · scrapai`;
  const wanted = main.querySelector("[data-autofocus]");
  if (wanted || !isFirst) (wanted ?? main).focus({ preventScroll: true });
}

function screenAt([first, project, name, tab = ""]) {
  if (!first) return overviewScreen(context);
  if (first === "build") return builderScreen(context);
  if (first === "spiders" && name) return spiderScreen(context, { project, name }, tab);
  return empty(
    "search",
    "There is no such page",
    "",
    h("a.button", { href: "#/" }, "See the spiders"),
  );
}

function setUpTheme() {
  const root = document.documentElement;
  const toggle = document.getElementById("theme");
  root.style.colorScheme = localStorage.getItem("scrapai.theme") ?? "";
  toggle.append(icon("theme"));
  toggle.onclick = () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const other = (root.style.colorScheme || system) === "dark" ? "light" : "dark";
    root.style.colorScheme = other === system ? "" : other;
    localStorage.setItem("scrapai.theme", root.style.colorScheme);
  };
}

addEventListener("hashchange", (event) => {
  if (context.hasUnsavedWork?.() && !confirm("Leave without saving?")) {
    history.pushState(null, "", event.oldURL);
    return;
  }
  scrollTo(0, 0);
  show();
});
addEventListener("beforeunload", (event) => context.hasUnsavedWork?.() && event.preventDefault());
document.getElementById("skip").onclick = () => main.focus();
takeTokenFromUrl();
setUpTheme();
show();
