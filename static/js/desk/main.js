// The labelling desk. The next item is already here, so a key shows it at once while the label is saved behind it.
// This file holds the state, and connects its transitions to the page, the server, the clock and the tab's storage.
import { listen } from "./input.js";
import { form, render } from "./page.js";
import { send } from "./server.js";
import { saves } from "./state.js";
import { next, start } from "./transitions.js";

const desk = { address: form.getAttribute("action"), person: form.dataset.person };
const draftsKey = `drafts of ${desk.person} at ${desk.address}`;

let state = start({
  steps: JSON.parse(document.querySelector("#steps").textContent),
  reply: JSON.parse(document.querySelector("#state").textContent),
  drafts: JSON.parse(sessionStorage.getItem(draftsKey)) ?? {},
  now: performance.now(),
});
let rendering = false;
let lastSignOfLife = performance.now();

function dispatch(event) {
  if (rendering) return; // Moving the focus raises events, which only repeat what the state says already.
  const before = state;
  state = next(state, { ...event, now: performance.now() });
  if (state !== before) carryOut(before);
}

function carryOut(before) {
  rendering = true;
  try {
    render(state, before);
  } finally {
    rendering = false;
  }
  if (state.request && state.request !== before?.request) {
    send(desk, state.request).then((outcome) => (outcome.reload ? handOver() : dispatch(outcome)));
  }
  if (state.drafts !== before?.drafts) sessionStorage.setItem(draftsKey, JSON.stringify(state.drafts));
  if (state.shownAt === null) state = next(state, { type: "drawn", now: performance.now() });
}

// Someone else has signed in, so the tab becomes their desk. The drafts stay under their writer's key.
function handOver() {
  removeEventListener("beforeunload", warnIfSaving);
  location.reload();
}

function warnIfSaving(event) {
  if (saves(state).length) event.preventDefault();
}

function whileVisible(type) {
  return () => {
    if (!document.hidden) dispatch({ type, lastSignOfLife });
  };
}

listen(dispatch, () => state);
for (const sign of ["keydown", "pointermove", "pointerdown", "scroll"]) {
  addEventListener(sign, () => (lastSignOfLife = performance.now()), { passive: true });
}
addEventListener("focus", whileVisible("returned"));
document.addEventListener("visibilitychange", whileVisible("returned"));
setInterval(whileVisible("tick"), 500);
addEventListener("beforeunload", warnIfSaving);
history.replaceState(null, "", desk.address);
carryOut(null);
