// Runs before the page's own scripts. It reports on the console, because Netron's page forbids evaluation.

const nextFrame = () => new Promise(requestAnimationFrame);

/** The time of the second animation frame after the condition holds, by when the result is on screen. */
async function painted(condition) {
  while (!condition()) await nextFrame();
  await nextFrame();
  await nextFrame();
  return performance.now();
}

function reportWhenDrawn(condition) {
  painted(condition).then((time) => console.log(`drawn after ${time}`));
}
