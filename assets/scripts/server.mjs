// Requests to the server. A failure becomes an error whose message can be shown.

export class Unreachable extends Error {
  message = "The server does not answer. Start it again, and the page carries on where it was.";
}

/**
 * The response, if it is a good one.
 * @param {string} path
 * @param {RequestInit} [options]
 */
export async function request(path, options) {
  const response = await fetch(path, options).catch((error) => {
    throw error.name === "AbortError" ? new Error("Cancelled.") : new Unreachable();
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  throw new Error(error ?? `The server answered with status ${response.status}.`);
}

/** @type {(path: string, options?: RequestInit) => Promise<any>} */
export const ask = async (path, options) => (await request(path, options)).json();

/** @type {(path: string, message: object) => Promise<any>} */
export const post = (path, message) =>
  ask(path, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(message),
  });
