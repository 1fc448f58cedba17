// @ts-nocheck
// The toast that says what long work is at, and its Cancel button.

import { byId, sleep } from "./dom.mjs";
import { ask } from "./server.mjs";

const POLL_MILLISECONDS = 400;
const MOST_SILENCES = 8;

/** The tasks that have something to say. The toast is that of the latest. */
const spoken = new Map();

function show() {
  const [task, words] = [...spoken].at(-1) ?? [];
  byId("progress").classList.toggle("shown", Boolean(task));
  byId("progress-text").textContent = task ? `${words}…` : "";
  byId("cancel-job").onclick = task?.cancel;
}

/** Do `work`, which is given a function to say what it is at. */
export async function withProgress(cancel, work) {
  const task = { cancel, isOver: false };
  function say(words) {
    if (words && !task.isOver) spoken.set(task, words);
    else if (!spoken.delete(task)) return;
    show();
  }
  try {
    return await work(say);
  } finally {
    say("");
    task.isOver = true;
  }
}

export const cancelJob = (name) => ask(`jobs/${name}`, { method: "DELETE" }).catch(() => {});

/**
 * Do `work`, which is given a name to send with its request. If it takes long, the server is asked what it is at.
 * `onMissing` is called whenever the server has not known of the job for a while, for work that would not notice that itself.
 */
export function asJob(work, onMissing = () => {}) {
  const name = `${Date.now().toString(36)}${Math.random().toString(36).slice(2)}`;
  let isOver = false;
  async function watch(say) {
    let silences = 0;
    for (await sleep(POLL_MILLISECONDS); !isOver; await sleep(POLL_MILLISECONDS)) {
      const { doing } = await ask(`jobs/${name}`).catch(() => ({}));
      say(doing);
      silences = doing ? 0 : silences + 1;
      if (!isOver && silences > 0 && silences % MOST_SILENCES === 0) onMissing();
    }
  }
  return withProgress(
    () => cancelJob(name),
    (say) => (watch(say), work(name).finally(() => (isOver = true))),
  );
}
