// Small helpers that the other scripts share.

export const byId = (id) => document.getElementById(id);

export const create = (tag, properties) => Object.assign(document.createElement(tag), properties);

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export const sleep = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));

export const closeMenuAround = (item) => item.closest("details.menu")?.removeAttribute("open");

/** Listen on the document, because Dash replaces the elements themselves. */
export function delegate(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const target = event.target.closest?.(selector);
    if (target) handle(target, event);
  });
}

/** Sets off the Dash callbacks that listen to this store. */
export const setStore = (id, data) => window.dash_clientside.set_props(id, { data });

export function showError(message) {
  byId("error-text").textContent = message;
  byId("error").classList.toggle("shown", Boolean(message));
}

/** A setting of this browser. Storage can be blocked, as in a sandboxed frame. */
export function remembered(key, value) {
  try {
    if (value !== undefined) localStorage.setItem(`pass-workbench.${key}`, value);
    return localStorage.getItem(`pass-workbench.${key}`);
  } catch {
    return value ?? null;
  }
}
