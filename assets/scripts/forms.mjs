// The forms in the sidebar: where the focus goes, and keeping what was typed until it is applied or cancelled.

import { byId, delegate } from "./dom.mjs";

/** @typedef {HTMLInputElement | HTMLTextAreaElement} Field */

const FIELDS = ".sidebar .form.boxed :is(input, textarea)";

/** @type {Map<string, Map<string, string>>} By form, and then by field. */
const drafts = new Map();

/**
 * The page's title names the source, so a draft does not show up on another graph.
 * @param {HTMLFormElement | null} form
 */
const keyOf = (form) => `${document.title} ${form?.dataset.action}`;

/** @param {HTMLFormElement | null} form */
export const forgetDraft = (form) => drafts.delete(keyOf(form));

/** @param {Field} field */
function keepDraft(field) {
  const key = keyOf(field.form);
  drafts.set(key, (drafts.get(key) ?? new Map()).set(field.name, field.value));
}

/** @param {Field} field */
function restoreDraft(field) {
  const typed = drafts.get(keyOf(field.form))?.get(field.name);
  if (typed === undefined || typed === field.value) return;
  // React shadows the setter of the element, and would not notice a value that went through it.
  Reflect.set(Object.getPrototypeOf(field), "value", typed, field);
  field.dispatchEvent(new Event("input", { bubbles: true }));
}

/** @type {HTMLElement | null} */
let firstField = null;
let hadLessonFocus = false;

/** A new form takes the focus. When the lesson's card drops it, its next button takes it. */
function placeFocus() {
  const first = /** @type {HTMLElement | null} */ (
    document.querySelector(".sidebar .form.boxed :is(input, textarea, select)") ??
      document.querySelector("#lesson input")
  );
  if (first && first !== firstField) first.focus();
  else if (hadLessonFocus && document.activeElement === document.body) {
    /** @type {HTMLElement | null} */ (document.querySelector(".lesson-buttons > :last-child"))?.focus();
  }
  firstField = first;
}

export function listen() {
  const sidebar = /** @type {HTMLElement} */ (document.querySelector(".sidebar"));
  const redrawn = () => {
    for (const field of document.querySelectorAll(FIELDS)) restoreDraft(/** @type {Field} */ (field));
    placeFocus();
  };
  new MutationObserver(redrawn).observe(sidebar, { childList: true, characterData: true, subtree: true });
  delegate("input", FIELDS, (field) => keepDraft(/** @type {Field} */ (field)));
  delegate("click", ".form .cancel", (button) => forgetDraft(button.closest("form")));
  for (const type of ["focusin", "pointerdown"]) {
    document.addEventListener(type, ({ target }) => {
      hadLessonFocus = target instanceof Node && byId("lesson").contains(target);
    });
  }
}
