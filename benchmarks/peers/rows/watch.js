// Runs in every page of every tool. It reports when a key went down, and when a frame with a new item was presented.
(selector) => {
  const log = console.log.bind(console);
  const report = (event, time) => log(`benchmark ${event} ${performance.timeOrigin + time}`);
  let watching = false;

  // The browser times the frame in which a marked element is first painted. So the frame that first has the new item
  // gets a marked dot.
  new PerformanceObserver((list) => {
    for (const entry of list.getEntries().filter((each) => each.identifier === "benchmark")) {
      entry.element?.remove();
      report("painted", entry.renderTime);
    }
  }).observe({ type: "element" });

  function look() {
    const item = document.querySelector(selector);
    const text = item?.checkVisibility({ visibilityProperty: true, opacityProperty: true }) && item.textContent.trim();
    watching = !text || text.length < 400 || text === sessionStorage.benchmarkItem;
    if (watching) return requestAnimationFrame(look);
    sessionStorage.benchmarkItem = text;
    const dot = Object.assign(document.createElement("div"), { textContent: "." });
    dot.setAttribute("elementtiming", "benchmark");
    dot.style.cssText = "position: fixed; top: 0; left: 0; z-index: 99999";
    document.body.append(dot);
  }

  function watch() {
    if (!watching) requestAnimationFrame(look);
    watching = true;
  }

  // Watching keeps the browser drawing frames, and a key must then wait for the next one. So it starts at the last key.
  function pressed(event) {
    report("key", event.timeStamp);
    if (window.benchmarkLastKey) watch();
  }

  addEventListener("keydown", pressed, { capture: true });
  if (window === top) watch();
};
