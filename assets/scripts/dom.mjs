// Small helpers that the other scripts share.

/**
 * An element that the page's frame always has.
 * @param {string} id
 */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 */
export const create = (tag, properties) => Object.assign(document.createElement(tag), properties);

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** @param {number} milliseconds */
export const sleep = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));

/** @param {Element} item */
export const closeMenuAround = (item) => item.closest("details.menu")?.removeAttribute("open");

/**
 * Listen on the document, because Dash replaces the elements themselves.
 * @template {keyof DocumentEventMap} Type
 * @param {Type} type
 * @param {string} selector
 * @param {(target: HTMLElement, event: DocumentEventMap[Type]) => void} handle
 */
export function delegate(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const target = event.target instanceof Element && event.target.closest(selector);
    if (target) handle(/** @type {HTMLElement} */ (target), event);
  });
}

/**
 * Sets off the Dash callbacks that listen to this store.
 * @type {(id: string, data: unknown) => void}
 */
export const setStore = (id, data) => /** @type {any} */ (window).dash_clientside.set_props(id, { data });

/** @param {string} message An empty one hides the error. */
export function showError(message) {
  byId("error-text").textContent = message;
  byId("error").classList.toggle("shown", Boolean(message));
}

/**
 * A setting of this browser. Storage can be blocked, as in a sandboxed frame.
 * @param {string} key
 * @param {string} [value] If it is given, it is stored first.
 */
export function remembered(key, value) {
  try {
    if (value !== undefined) localStorage.setItem(`pass-workbench.${key}`, value);
    return localStorage.getItem(`pass-workbench.${key}`);
  } catch {
    return value ?? null;
  }
}
