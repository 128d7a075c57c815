// Telling the operator how an action went, and asking before one that cannot be undone.
import { byId, setText } from "./dom.js";

const toastMs = { good: 3000, bad: 8000 };
/** The second tap of a double tap must not answer the question that the first one raised. */
const doubleTapMs = 500;

/**
 * @param {string} text
 * @param {"good" | "bad"} [tone]
 */
export function toast(text, tone = "good") {
  const note = document.createElement("p");
  note.dataset.tone = tone;
  setText(note, text);
  byId("toasts").replaceChildren(note);
  setTimeout(() => note.remove(), toastMs[tone]);
}

/**
 * Shows the error in the open form, which would cover a toast, or else as a toast.
 * @param {unknown} error
 */
export function report(error) {
  const text = error instanceof Error ? error.message : String(error);
  const place = document.querySelector("dialog[open] .error");
  if (place) setText(place, text);
  else toast(text, "bad");
}

/**
 * Sets what a button does. Further clicks are ignored until that is done, and a failure is shown.
 * @param {HTMLElement} button
 * @param {() => unknown} action
 */
export function onPress(button, action) {
  button.onclick = () => whileBusy(button, action);
}

/**
 * @param {Element} element
 * @param {() => unknown} action
 */
async function whileBusy(element, action) {
  if (element.matches("[aria-busy], [aria-disabled=true]")) return;
  element.setAttribute("aria-busy", "true");
  try {
    await action();
  } catch (error) {
    report(error);
  } finally {
    element.removeAttribute("aria-busy");
  }
}

/**
 * Opens a dialog's form. It closes when `submit` succeeds, and keeps what was typed if not.
 * @param {HTMLDialogElement} dialog
 * @param {() => Promise<unknown>} submit
 */
export function openForm(dialog, submit) {
  const [form] = dialog.getElementsByTagName("form");
  const [error] = form.getElementsByClassName("error");
  setText(error, "");
  form.onsubmit = (event) => {
    event.preventDefault();
    setText(error, "");
    whileBusy(form, () => submit().then(() => dialog.close()));
  };
  dialog.showModal();
}

/**
 * @param {string} question
 * @param {string} consequence
 * @param {string} verb The label of the button that goes ahead.
 * @returns {Promise<boolean>}
 */
export function confirmed(question, consequence, verb) {
  /** @type {HTMLDialogElement} */
  const dialog = byId("confirm");
  /** @type {HTMLButtonElement} */
  const yes = byId("confirm-yes");
  setText(byId("confirm-title"), question);
  setText(byId("confirm-text"), consequence);
  setText(yes, verb);
  yes.disabled = true;
  const timer = setTimeout(() => (yes.disabled = false), doubleTapMs);
  yes.onclick = () => dialog.close("yes");
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      clearTimeout(timer);
      resolve(dialog.returnValue === "yes");
    };
  });
}

for (const button of document.querySelectorAll("[data-close]")) {
  button.addEventListener("click", () => button.closest("dialog")?.close());
}
