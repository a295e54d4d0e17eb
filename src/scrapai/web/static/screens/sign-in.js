// Asks for the token, when the address held none or the server has a new one.

import { call, signIn } from "../api.js";
import { fill, h } from "../dom.js";
import { prose } from "../format.js";
import { form, labelled, notice } from "../ui.js";

export function signInScreen({ reload }) {
  const token = h("input", {
    type: "password",
    required: true,
    pattern: "[ -~]*",
    autocomplete: "current-password",
    "data-autofocus": true,
  });
  const problem = h("div", { role: "alert" });
  async function submit() {
    signIn(token.value.trim());
    try {
      await call("GET", "processors");
      reload();
    } catch (error) {
      fill(
        problem,
        notice("bad", prose(error.status === 401 ? "That is not the token." : error.message)),
      );
    }
  }
  return form(
    ".card.stack.sign-in",
    submit,
    h("h1", "Sign in"),
    h(
      "p.quiet",
      prose("Open the link that `scrapai serve` printed, or enter the value of `SCRAPAI_TOKEN`."),
    ),
    labelled("Token", token),
    problem,
    h("button.button.primary", "Sign in"),
  );
}
