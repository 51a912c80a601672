// The transitions for what the server says. `request` is the one that has just ended.
import { drafted, dropDraft, enqueue, isBeingSaved, isLeaving, isWriting, nextToken, show, shownCard } from "./state.js";

const NEEDS_NO_MORE = ["paused", "full", "closed", "cancelled"];
const UNSET = { answer: null, note: "", skipped: false, locked: false }; // The server leaves these out of a card.
const [NOT_FOUND, REFUSED] = [404, 409];

export function succeeded(state, { reply }) {
  const { request } = state;
  const ended = { ...state, request: null, trouble: null };
  switch (request.kind) {
    case "save": {
      const saved = takeHand(confirm(ended, request, reply.stored[0]), reply);
      // In practice, the item comes back with its agreed answer.
      return reply.revisit ? learn({ ...saved, upNext: reply.revisit.token }, reply.revisit) : saved;
    }
    case "sync":
      return takeHand(ended, reply);
    case "back":
      return learn({ ...ended, upNext: reply.token }, reply);
    case "open":
      return reopen(ended, reply);
    case "raw":
      return remember(ended, { token: reply.token, rawHtml: reply.html });
  }
}

export function failed(state, { status, message, signedOut }) {
  const { request } = state;
  const ended = { ...state, request: null };
  if (request.kind === "back" && status === NOT_FOUND) return { ...ended, remark: "There is no earlier answer." };
  if (request.kind === "open" && status === NOT_FOUND) return dropDraft(ended, request.token);

  const troubled = { ...ended, trouble: { message, signedOut } };
  if (request.kind === "sync") return troubled;
  if (request.kind === "raw") return { ...troubled, raw: false };
  if (request.kind !== "save") return { ...troubled, queued: state.queued.filter(({ kind }) => kind === "save") };

  // The item comes back. Whatever waited behind its save counted on success, so it is called off. The drafts stay.
  const returned = { ...troubled, upNext: request.token, waiting: false, queued: [], outcome: "Not saved" };
  if (status !== REFUSED) return returned;
  return enqueue(refuse({ ...returned, trouble: null }, request.token, message), { kind: "sync" });
}

// Takes in the items that the server holds for us, and its news of the others that this tab has.
export function takeHand(state, { hand, stored, answered, idle }) {
  const wasUntouched = state.shown !== null && shownCard(state).answer === null && isUntouched(state);
  const cards = [...stored, ...hand.filter((card) => "html" in card)];
  const next = { ...cards.reduce(learn, state), hand: hand.map((card) => card.token), answered, idle };
  if (next.shown === null) return nextToken(next) === null ? next : show(next, nextToken(next));
  const isNotNeeded = shownCard(next).answer !== null || NEEDS_NO_MORE.includes(idle?.reason);
  return wasUntouched && isNotNeeded ? show(next, nextToken(next)) : next;
}

function isUntouched(state) {
  return !(state.shown in state.drafts) && !state.refusal && !state.typed && !isLeaving(state) && !isWriting(state);
}

function remember(state, card) {
  return { ...state, cards: { ...state.cards, [card.token]: { ...state.cards[card.token], ...card } } };
}

// Our own save is stored. Its draft has done its work, unless the annotator has changed it since.
function confirm(state, save, stored) {
  const draft = state.drafts[save.token];
  const next = { ...remember(state, stored), outcome: save.answer === "skip" ? "Skipped" : "Saved" };
  const changedSince = draft && (draft.note !== save.note || (drafted(draft) ?? save.answer) !== save.answer);
  if (!changedSince && !(state.waiting && state.shown === save.token)) return dropDraft(next, save.token);
  return { ...next, drafts: { ...next.drafts, [save.token]: { ...draft, version: stored.version } } };
}

// Takes in what is stored on an item, which may have been saved by another tab, or by a request whose reply was lost.
export function learn(state, news) {
  const card = { ...UNSET, ...news };
  const { token } = card;
  const isShown = token === state.shown;
  // A save that is yet to be sent must name the version that the annotator saw, so that the server can refuse it.
  if (token in state.cards && (isBeingSaved(state, token) || (isShown && state.waiting))) return state;

  const draft = state.drafts[token];
  const isNews = isShown && state.cards[token]?.version !== card.version;
  const next = remember(isNews ? { ...state, shownAt: null } : state, card);
  if (!draft || draft.version === card.version) return draft && card.locked ? refuse(next, token, "Labelling has ended.") : next;
  if (draft.note.trim() === card.note && (drafted(draft) ?? card.answer) === (card.answer ?? "skip")) {
    return { ...dropDraft(next, token), outcome: card.answer === null ? "Skipped" : "Saved" };
  }
  if (card.answer === null) return next;
  return refuse({ ...next, upNext: token }, token, "Another answer of yours to this item was saved first.");
}

// The draft can never be saved. Its note is quoted, so that the annotator can still use the words.
function refuse(state, token, reason) {
  const note = state.drafts[token]?.note.trim();
  const quoted = note && note !== state.cards[token].note ? ` Your note was: “${note}”` : "";
  return { ...dropDraft(state, token), outcome: "Not saved", refusal: `Not saved. ${reason}${quoted}` };
}

// An item whose draft outlived a reload comes back to the screen, unless the draft turns out to be saved.
function reopen(state, card) {
  const next = learn(state, card);
  return card.token in next.drafts && !next.refusal ? { ...next, upNext: card.token } : next;
}
