// The token, and the feed of the state that it opens.
import { useToken } from "./api.js";
import { byId, setAttribute, setText } from "./dom.js";
import { Feed } from "./feed.js";

/** @import { State } from "./schema.js" */

const storageKey = "seamline-token";

/** @type {HTMLInputElement} */
const input = byId("token");

/** @param {string} text A link to the console, or its fragment. */
function tokenInLink(text) {
  const [, encoded] = /#token=(.*)$/.exec(text) ?? [];
  // A query's rules would read a plus as a space.
  return encoded && new URLSearchParams(`t=${encoded.replaceAll("+", "%2B")}`).get("t");
}

/** Takes the token out of the address bar, and out of this entry of the tab's history. */
function takeTokenFromAddress() {
  const token = tokenInLink(location.hash);
  if (token) history.replaceState(null, "", location.pathname);
  return token;
}

/** A browser that blocks site data has no storage, and is asked for the token on each visit. */
function storage() {
  try {
    return localStorage;
  } catch {
    return undefined;
  }
}

/** @param {"connecting" | "connected" | "lost" | "signed-out"} connection */
function showConnection(connection) {
  setAttribute(document.body, "data-connection", connection);
}

/**
 * @param {(state: State) => void} show
 * @param {(lost: boolean) => void} showNothing The service does not answer, or the token is missing.
 */
export function startSession(show, showNothing) {
  /** @type {Feed | undefined} */
  let feed;

  /** @param {string} reason */
  function askForToken(reason) {
    feed?.close();
    useToken("");
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
    showConnection("signed-out");
    showNothing(false);
    setText(byId("token-error"), reason);
    input.select();
    input.focus();
  }

  /**
   * A token is stored only once it has worked, so a stale link signs nobody out.
   * @param {string} token
   * @param {string | null} [fallback]
   * @returns {void}
   */
  function connect(token, fallback) {
    let accepted = false;
    const refused = () => {
      if (fallback && !accepted) return connect(fallback);
      if (storage()?.getItem(storageKey) === token) storage()?.removeItem(storageKey);
      askForToken("The computer does not accept that token.");
    };
    feed?.close();
    // No header can hold other characters.
    if (!/^[ -~]+$/.test(token)) return refused();
    useToken(token);
    feed = new Feed(["state"], {
      message(text) {
        if (!accepted) {
          storage()?.setItem(storageKey, token);
          input.value = "";
          accepted = true;
        }
        showConnection("connected");
        show(JSON.parse(text));
      },
      lost() {
        showConnection(accepted ? "lost" : "connecting");
        showNothing(true);
      },
      refused,
    });
  }

  byId("sign-in").addEventListener("submit", (event) => {
    event.preventDefault();
    setText(byId("token-error"), "");
    connect(tokenInLink(input.value.trim()) || input.value.trim());
  });
  byId("sign-out").addEventListener("click", () => {
    storage()?.removeItem(storageKey);
    askForToken("");
  });
  addEventListener("hashchange", () => {
    const token = takeTokenFromAddress();
    if (token) connect(token, storage()?.getItem(storageKey));
  });

  const linked = takeTokenFromAddress();
  const stored = storage()?.getItem(storageKey);
  if (linked) connect(linked, stored);
  else if (stored) connect(stored);
  else askForToken("");
}
