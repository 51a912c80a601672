// How the desk goes from one state to the next. This is pure: the time and the server's replies come in as events.
import * as actions from "./actions.js";
import { failed, learn, succeeded, takeHand } from "./replies.js";
import { EMPTY, enqueue, isWriting, requests, saveAndGoOn, saves, show, shownCard } from "./state.js";

const RENEW_MS = 30_000; // How often the items in hand are claimed anew.
const POLL_MS = 2_000; // How often a desk with no item asks for one.
const AWAY_MS = 10 * 60_000; // With no sign of life for this long, claims are left to expire.

// `drafts` are those that this person left in this tab before it was loaded.
export function start({ steps, reply, drafts, now }) {
  let state = takeHand({ ...EMPTY, steps, drafts, contactAt: now }, reply);
  if (reply.revisit) state = learn(show(state, reply.revisit.token), reply.revisit);
  for (const token of Object.keys(state.drafts)) {
    if (!reply.revisit && !state.hand.includes(token)) state = enqueue(state, { kind: "open", token });
  }
  return sendNext(moveOn(state), now);
}

export function next(state, event) {
  const changed = event.type in actions ? act(state, event) : { succeeded, failed, drawn, tick, returned }[event.type](state, event);
  return sendNext(forgetCards(moveOn(changed)), event.now);
}

function act(state, event) {
  if (state.mode === "help" && event.type !== "closeHelp") return state;
  const continuesTyping = event.type === "type" || event.type === "endTyping";
  return actions[event.type]({ ...state, remark: "", typed: continuesTyping ? state.typed : "" }, event);
}

const drawn = (state, { now }) => ({ ...state, shownAt: now });

// The window is in front again, and anything may have happened meanwhile.
const returned = (state) => (requests(state).length ? state : enqueue(state, { kind: "sync" }));

function tick(state, { now, lastSignOfLife }) {
  const isAway = now - lastSignOfLife > AWAY_MS;
  const hasEnded = ["closed", "cancelled"].includes(state.idle?.reason);
  if (hasEnded || (isAway && state.shown !== null)) return state;
  const interval = state.shown === null && !isAway ? POLL_MS : RENEW_MS;
  return now - state.contactAt > interval ? returned(state) : state;
}

// The item never changes under someone who is writing, or the rest of their note would be taken for answers.
function moveOn(state) {
  if (isWriting(state)) return state;
  if (state.upNext !== null) return { ...show(state, state.upNext), refusal: state.refusal };
  return state.waiting && saves(state).length === 0 ? saveAndGoOn(state) : state;
}

function forgetCards(state) {
  const inRequests = requests(state).flatMap(({ token, have = [] }) => [token, ...have]);
  const needed = [state.shown, state.upNext, ...state.hand, ...inRequests];
  const kept = Object.entries(state.cards).filter(([token]) => needed.includes(token));
  return kept.length === Object.keys(state.cards).length ? state : { ...state, cards: Object.fromEntries(kept) };
}

// When no request is on its way, the next takes its turn. Only now is it filled in, from the latest state.
function sendNext(state, now) {
  if (state.request) return state;
  const card = shownCard(state);
  const [request, ...queued] = state.queued;
  if (!request) {
    const lacksRawText = state.raw && card && !card.rawHtml;
    return lacksRawText ? { ...state, request: { kind: "raw", token: card.token } } : state;
  }
  if (request.kind === "open") return { ...state, queued, request };
  if (request.kind === "back") {
    return { ...state, queued, request: { ...request, before: card && card.answer !== null ? card.token : "" } };
  }
  const have = [...new Set([state.shown, ...state.hand])].filter((token) => token !== null && token !== request.token);
  const version = state.cards[request.token]?.version;
  return { ...state, queued, request: { ...request, have, version }, contactAt: now };
}
