const pane = (side) => document.getElementById(`${side}-graph`)?._cyreg?.cy;
const UNFINISHED = '[data-drawing], [data-filling]';
const seen = new Set();
const isIdle = () => !document.body?.hasAttribute("data-busy");

reportWhenDrawn(() => isIdle() && pane("after")?.nodes().nonempty());

window.probe = {
  /** Resolves once the window is full and the panels have caught up with the panes. */
  settled: () => painted(() => isIdle() && !document.querySelector(UNFINISHED)),

  /** Milliseconds from the next key press until its step is painted in the panes, and in the panels too. */
  awaitKey() {
    const address = location.search;
    const hasMoved = () => isIdle() && location.search !== address;
    const hasPanels = () => hasMoved() && !document.body.hasAttribute("data-drawing");
    this.keyToPaint = new Promise((done) => {
      const time = ({ timeStamp }) => done(Promise.all([hasMoved, hasPanels].map(async (each) => (await painted(each)) - timeStamp)));
      window.addEventListener("keydown", time, { once: true, capture: true });
    });
  },

  /** Pans at a steady speed on screen, downwards if that is positive, and gives each frame's length. */
  async pan(milliseconds, pixelsPerSecond) {
    const cy = pane("after");
    const frames = [];
    const note = ({ target }) => seen.add(target.id());
    cy.on("add", ".box", note);
    const start = await nextFrame();
    for (let last = start; last - start < milliseconds; ) {
      const now = await nextFrame();
      frames.push(now - last);
      cy.panBy({ x: 0, y: ((last - now) * pixelsPerSecond) / 1000 });
      last = now;
    }
    cy.off("add", ".box", note);
    return frames;
  },

  /** How many nodes came into a pane while it panned. */
  nodesSeen: () => seen.size,
};
