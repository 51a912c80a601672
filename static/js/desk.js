// The labelling desk. The next item is already here, so a key shows it at once while the label is saved behind it.
const TOO_SOON_MS = 300; // A key this soon after an item appears was meant for the one before.
const RENEW_MS = 30_000;
const POLL_MS = 2_000;
const AWAY_MS = 10 * 60_000; // With no sign of life for this long, claims are left to expire.

const $ = (selector) => document.querySelector(selector);
const form = $("#answer");
const article = $("article");
const { note } = form.elements;
const address = form.getAttribute("action");
const first = JSON.parse($("#state").textContent);

let hand = first.hand; // The items that we hold, as cards: token, html, choice and note.
let idle = first.idle; // Why there are none, if the server said so.
let shown = null;
let shownAt = 0;
let unsaved = null; // The one answer that the server has not confirmed.
let waiting = false; // A second answer is waiting for that one.
let givingReason = false;
let raw = false; // The annotator reads the text as it was typed.
let requests = Promise.resolve();
let lastContact = performance.now();
let lastSeen = performance.now();

function show(card) {
  if (shown) shown.note = note.value;
  if (card !== shown) scrollTo(0, 0);
  shown = card ?? null;
  shownAt = performance.now();
  givingReason = false;
  article.hidden = form.querySelector("fieldset").disabled = !card;
  draw(card);
  $("#idle").hidden = Boolean(card);
  form.elements.token.value = card?.token ?? "";
  note.value = card?.note ?? "";
  mark(card?.choice);
  for (const tool of form.querySelectorAll(".tools [name=answer], #raw")) tool.disabled = !card;
  $("#forward").hidden = !card?.revisited;
  if (card?.revisited) hint("You answered this earlier. Choose again to change your answer.");
  else hint(card?.skipped ? "You skipped this earlier. If it cannot be labelled, press X." : "");
  if (!card) showIdle();
}

// The raw text is fetched only for those who ask for it. If that fails, the formatted text stays.
async function draw(card) {
  article.innerHTML = card?.html ?? "";
  $("#raw").ariaPressed = String(raw);
  if (!card || !raw) return;
  const typed = await call(`${address}item/?raw=${card.token}`).catch(() => null);
  if (card !== shown || !raw) return;
  if (typed) article.innerHTML = typed.html;
  else $("#raw").ariaPressed = String((raw = false));
}

function showIdle() {
  const html = idle?.html ?? "<p>Fetching the next item…</p>";
  if ($("#idle").dataset.html !== html) $("#idle").innerHTML = $("#idle").dataset.html = html;
}

function mark(choice) {
  for (const button of form.querySelectorAll(".choices button")) button.ariaPressed = String(button.value === `${choice}`);
}

function hint(text) {
  $("#hint").textContent = text;
  $("#hint").hidden = !text;
}

function complain(error, lead = "") {
  $("#problem").hidden = !error;
  $("#problem span").textContent = error ? lead + error.message : "";
  $("#problem a").hidden = !error?.signedOut;
}

async function call(url, body) {
  const csrf = document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1] ?? "";
  const headers = { Accept: "application/json", "X-CSRFToken": csrf };
  const options = { method: body ? "POST" : "GET", body, headers, redirect: "manual", signal: AbortSignal.timeout(20_000) };
  const response = await fetch(url, options).catch(() => {
    throw new Error("The server cannot be reached. Answer again when it is back.");
  });
  if (response.type === "opaqueredirect") {
    throw Object.assign(new Error("Your sign-in has expired. Sign in, then answer again here."), { signedOut: true });
  }
  const reply = await response.json().catch(() => null);
  if (response.ok && reply) return reply;
  if (response.status === 403 && body) {
    // The CSRF cookie may have gone. Loading the page brings a new one, or shows that the sign-in has gone too.
    const page = await fetch(address, { redirect: "manual" });
    if (page.type === "opaqueredirect") return call(address);
  }
  throw Object.assign(new Error(reply?.detail ?? "The server could not answer. Try again."), { status: response.status });
}

// Sends an answer, or with no fields just renews our claims. Requests take turns, so replies cannot cross.
function exchange(fields = {}) {
  const turn = requests.then(async () => {
    const body = new URLSearchParams(fields);
    const known = new Map([...hand, shown].filter((card) => card && !card.revisited).map((card) => [card.token, card]));
    for (const token of known.keys()) body.append("have", token);
    lastContact = performance.now();
    const state = await call(address, body);
    const answeredMeanwhile = unsaved && unsaved.token !== fields.token ? unsaved.token : null;
    hand = state.hand.map((card) => known.get(card.token) ?? card).filter((card) => card.token !== answeredMeanwhile);
    idle = state.idle;
    $("#answered").textContent = state.answered;
    const untouched = shown && !shown.revisited && !note.value && !waiting && shown.choice === null;
    const finished = ["full", "closed", "paused"].includes(idle?.reason);
    if (!shown && !hand.length) showIdle();
    else if (!shown || (untouched && (finished || state.done.includes(shown.token)))) show(hand[0]);
  });
  requests = turn.catch(() => {});
  return turn;
}

async function answer(value) {
  const card = shown;
  if (!card || waiting || performance.now() - shownAt < TOO_SOON_MS) return;
  if (value === "cannot" && !note.value.trim()) {
    givingReason = true;
    hint("Why can this not be labelled? Say so in the note, then press Enter.");
    return note.focus();
  }
  card.choice = /^\d+$/.test(value) ? Number(value) : null;
  if (unsaved) {
    waiting = true;
    mark(card.choice);
    await unsaved.settled;
    waiting = false;
    if (shown !== card) return; // The earlier answer failed, and its item is back on the screen.
  }
  const fields = { token: card.token, answer: value, note: note.value };
  hand = hand.filter((held) => held.token !== card.token);
  complain(null);
  show(hand[0]);
  $("#saving").textContent = "Saving…";
  const settled = exchange(fields).then(
    () => {
      $("#saving").textContent = value === "skip" ? "Skipped" : "Saved";
      sessionStorage.removeItem(address);
    },
    (error) => {
      $("#saving").textContent = "Not saved";
      if (error.status === 409) card.choice = null; // Refused for good, so there is nothing to try again.
      else sessionStorage.setItem(address, JSON.stringify(card));
      show(card);
      complain(error, "Not saved. ");
    },
  );
  unsaved = { token: card.token, settled: settled.finally(() => (unsaved = null)) };
}

async function goBack() {
  const before = shown?.revisited ? shown.token : "";
  await unsaved?.settled;
  try {
    show({ ...(await call(`${address}item/?before=${before}`)), revisited: true });
  } catch (error) {
    if (error.status === 404) hint("There is no earlier answer.");
    else complain(error);
  }
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  answer(event.submitter.value);
});
$("#back").addEventListener("click", goBack);
$("#forward").addEventListener("click", () => {
  complain(null);
  show(hand[0]);
});
$("#raw").addEventListener("click", () => {
  raw = !raw;
  draw(shown);
});

addEventListener("keydown", (event) => {
  if (event.isComposing || event.keyCode === 229 || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target === note) {
    if (event.key !== "Escape" && (event.key !== "Enter" || event.shiftKey)) return;
    event.preventDefault();
    note.blur();
    if (givingReason && event.key === "Enter") answer("cannot");
    return;
  }
  // The physical digit counts too, for layouts such as AZERTY. With Caps Lock on, S still skips.
  const keys = [event.key, event.code.replace(/^Digit/, ""), event.key.toLowerCase()];
  if (event.key.length === 1 && !event.shiftKey) keys[0] = keys[2];
  const button = keys.map((key) => form.querySelector(`[data-key="${CSS.escape(key)}"]`)).find(Boolean);
  const heldOnButton = event.repeat && form.contains(event.target);
  if (button || keys[2] === "n" || heldOnButton) event.preventDefault();
  if (event.repeat) return;
  if (button && !button.hidden) button.click();
  else if (keys[2] === "n") note.focus();
});

for (const sign of ["keydown", "pointermove", "pointerdown", "scroll"]) {
  addEventListener(sign, () => (lastSeen = performance.now()), { passive: true });
}
const renew = () => unsaved || document.hidden || exchange().catch(() => {});
addEventListener("focus", renew);
document.addEventListener("visibilitychange", renew);
setInterval(() => {
  const now = performance.now();
  const due = shown ? now - lastContact > RENEW_MS && now - lastSeen < AWAY_MS : now - lastContact > POLL_MS;
  if (due && idle?.reason !== "closed") renew();
}, 500);
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

// An answer that failed before the page was reloaded comes back with its choice and note.
const kept = JSON.parse(sessionStorage.getItem(address));
sessionStorage.removeItem(address);
if (kept) hand = hand.map((card) => (card.token === kept.token ? kept : card));
show(kept ?? (first.revisit ? { ...first.revisit, revisited: true } : hand[0]));
if (kept) complain(new Error("Your last answer was not saved. Answer again."));
history.replaceState(null, "", address);
