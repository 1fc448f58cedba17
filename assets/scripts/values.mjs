// A click on the chart of errors selects the node of that tensor.

import { delegate } from "./dom.mjs";
import { act } from "./navigation.mjs";

/** @param {{ points: { customdata: [number, number] }[] }} click */
function select({ points: [point] }) {
  const [node, output] = point.customdata;
  act({ do: "select-output", node, output });
}

export function listen() {
  // Plotly sends its events to the chart's own listeners, and forgets those when it draws the chart anew.
  delegate("pointerover", ".error-chart .js-plotly-plot", (/** @type {any} */ chart) => {
    chart.removeListener("plotly_click", select);
    chart.on("plotly_click", select);
  });
}
