// @ts-nocheck
// A pane of an exported page: SVG that pans and zooms.

import { clamp } from "../dom.mjs";

const [MIN_ZOOM, MAX_ZOOM] = [0.02, 2.5];
const DRAG_PIXELS = 4;

export class Pane {
  #svg;
  #drawn = new Map();
  #view = { zoom: 1, pan: { x: 0, y: 0 } };
  #outline;
  twin = null;
  /** Whether the user has left the camera where the last move put it. */
  isUntouched = true;

  /** `onTap` gets the element under a press that was no drag. */
  constructor(svg, onTap) {
    this.#svg = svg;
    this.#outline = svg.firstChild.appendChild(document.createElementNS(svg.namespaceURI, "g"));
    svg.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    svg.addEventListener("pointerdown", (event) => this.#drag(event, onTap));
  }

  width = () => this.#svg.clientWidth;
  height = () => this.#svg.clientHeight;
  zoom = () => this.#view.zoom;
  view = () => this.#view;
  box = (node) => this.#drawn.get(String(node))?.group.querySelector(".box");

  viewport(view) {
    for (const pane of [this, this.twin]) {
      pane.#view = view;
      pane.#svg.firstChild.setAttribute("transform", `translate(${view.pan.x} ${view.pan.y}) scale(${view.zoom})`);
    }
  }

  /** Touch only the nodes whose markup differs. */
  show(wanted, outline) {
    this.#outline.innerHTML = outline;
    for (const [node, { markup, group }] of this.#drawn) {
      if (wanted.get(node) === markup) continue;
      group.remove();
      this.#drawn.delete(node);
    }
    for (const [node, markup] of wanted) {
      if (!markup || this.#drawn.has(node)) continue;
      const group = this.#svg.firstChild.appendChild(document.createElementNS(this.#svg.namespaceURI, "g"));
      group.innerHTML = markup;
      this.#drawn.set(node, { markup, group });
    }
    // Edges share lanes, and a marked one must not lie under the others.
    for (const edge of this.#svg.querySelectorAll(".edge.added, .edge.removed")) this.#svg.firstChild.append(edge.parentNode);
  }

  choose(node) {
    this.#svg.querySelector(".chosen")?.classList.remove("chosen");
    this.box(node)?.classList.add("chosen");
  }

  #byHand(view) {
    this.isUntouched = this.twin.isUntouched = false;
    this.viewport(view);
  }

  #wheel(event) {
    event.preventDefault();
    const { left, top } = this.#svg.getBoundingClientRect();
    const [x, y] = [event.clientX - left, event.clientY - top];
    const zoom = clamp(this.zoom() * Math.exp(-event.deltaY / 600), MIN_ZOOM, MAX_ZOOM);
    const [{ pan }, growth] = [this.#view, zoom / this.zoom()];
    this.#byHand({ zoom, pan: { x: x - (x - pan.x) * growth, y: y - (y - pan.y) * growth } });
  }

  #drag(press, onTap) {
    const { zoom, pan } = this.#view;
    let isDrag = false;
    this.#svg.setPointerCapture(press.pointerId);
    this.#svg.onpointermove = ({ clientX, clientY }) => {
      const [dx, dy] = [clientX - press.clientX, clientY - press.clientY];
      isDrag ||= Math.hypot(dx, dy) > DRAG_PIXELS;
      if (isDrag) this.#byHand({ zoom, pan: { x: pan.x + dx, y: pan.y + dy } });
    };
    this.#svg.onlostpointercapture = () => {
      this.#svg.onpointermove = null;
      if (!isDrag) onTap(press.target);
    };
  }
}
