// Times are taken in the page, so that driving the browser adds nothing to them.

const QUIET_MS = 250;
const PATIENCE_MS = 120_000;

let nextPaint = null;

// The time at which the frame that is now being prepared has been painted. Unlike
// requestAnimationFrame, a ResizeObserver is still called in the frame whose callbacks are running.
function painted() {
  nextPaint ??= new Promise((resolve) => {
    const beforePaint = new ResizeObserver(() => {
      beforePaint.disconnect();
      nextPaint = null;
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => resolve(performance.now());
      port2.postMessage(null);
    });
    beforePaint.observe(document.documentElement);
  });
  return nextPaint;
}

// The paint of the page's last change, once `isReady` holds and nothing has changed for a while.
// It fails if nothing changes at all.
function lastPaint(isReady) {
  return new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error("The page did not change as expected.")), PATIENCE_MS);
    let paint, timer;
    const observer = new MutationObserver(() => {
      paint = painted();
      clearTimeout(timer);
      timer = setTimeout(() => isReady() && (observer.disconnect(), resolve(paint)), QUIET_MS);
    });
    observer.observe(document, {
      subtree: true, childList: true, attributes: true, characterData: true,
    });
  });
}

const isDrawn = () => document.querySelector("rect.bar, .nbx-labelling");
const isIdle = () => !document.querySelector(".nbx [aria-busy=true]");

window.firstPaint = lastPaint(isDrawn);

// Seconds from a click, or from typing `text`, to the paint of the last thing that it changes.
window.timeAction = async (element, text) => {
  await new Promise((resolve) => setTimeout(resolve, 17 * Math.random())); // anywhere in a frame
  const end = lastPaint(isIdle);
  const start = performance.now();
  if (text === null) {
    element.click();
  } else {
    element.value = text;
    element.dispatchEvent(new Event("input", { bubbles: true }));
  }
  return ((await end) - start) / 1000;
};
