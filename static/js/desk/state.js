// The desk's one state, and what can be read from it. Nothing here knows of the page, the network or the clock.
//
// A card is an item with what the server has stored on it: { token, html, version, answer, note, skipped, locked }.
// A draft is what the annotator has done to an item and the server has not confirmed: { version, answer, note, picks }.
// An answer is the place of a choice for each question, as in "0,2,1", or "cannot" or "skip". It is null while there is none.
// With several questions, a draft gathers `picks` (see questions.js), which become its answer when the item is saved.
import { firstOpenStep, isComplete, isNoteOnly, picksOf } from "./questions.js";

export const EMPTY = {
  steps: [], // The questions, as they are laid out.
  cards: {}, // By token.
  drafts: {}, // By token. A draft lasts until it is saved or refused, and outlives a reload.
  hand: [], // The tokens of the items that the server holds for us.
  idle: null, // Why it holds none: { reason, html }.
  answered: 0,

  shown: null, // The token of the item on the screen.
  shownAt: null, // When it was drawn, or null if it has yet to be.
  step: 0, // The step that the next key answers.
  mode: "reading", // Or "note", "reason" (a note that says why the item cannot be labelled) or "help".
  typed: "", // The start of a number, such as the 1 of 10.
  raw: false, // The annotator reads the text with no formatting.
  waiting: false, // The shown item has its answer, and stays until the answer before it is confirmed.
  upNext: null, // The token of an item that takes the screen as soon as no note is being written.

  request: null, // The one request that is on its way, so that replies cannot cross.
  queued: [], // Those that wait their turn: { kind: "save" | "sync" | "back" | "open" | "raw", ... }.
  contactAt: 0,

  outcome: "", // Of the last save.
  remark: "", // Why the last key did nothing.
  refusal: "", // Why the server will not take an answer. It stays until the annotator goes on.
  trouble: null, // Why the last request failed: { message, signedOut }. It stays until one succeeds.
};

export const shownCard = (state) => state.cards[state.shown] ?? null;
export const requests = (state) => (state.request ? [state.request, ...state.queued] : state.queued);
export const saves = (state) => requests(state).filter((request) => request.kind === "save");
export const isBeingSaved = (state, token) => saves(state).some((save) => save.token === token);

// Another item is about to take the place of the one on the screen.
export function isLeaving(state) {
  return state.waiting || state.upNext !== null || requests(state).some(({ kind }) => kind === "back" || kind === "open");
}

export const isWriting = (state) => state.mode === "note" || state.mode === "reason";
export const nextToken = (state) => state.hand.find((token) => !isBeingSaved(state, token)) ?? null;
export const canCarryOn = (state) => state.shown !== null && !state.hand.includes(state.shown);

// The answer and note that the form shows for an item.
export function entered(state, token = state.shown) {
  const [card, draft] = [state.cards[token], state.drafts[token]];
  const picked = draft?.picks && isComplete(draft.picks) ? draft.picks.join() : null;
  return { answer: draft?.answer ?? picked ?? card?.answer ?? null, note: draft?.note ?? card?.note ?? "" };
}

// What a draft holds by way of an answer, whole or not, for comparing with one that is stored.
export const drafted = (draft) => draft.answer ?? draft.picks?.join() ?? null;

// The form shows an answer, or a note on one, that is neither stored nor on its way.
export function isUnsaved(state) {
  const hasDraft = state.shown in state.drafts && entered(state).answer !== null;
  return hasDraft && !state.waiting && !isBeingSaved(state, state.shown);
}

export const enqueue = (state, request) => ({ ...state, queued: [...state.queued, request] });

export function dropDraft(state, token) {
  const { [token]: dropped, ...drafts } = state.drafts;
  return { ...state, drafts };
}

// Puts an item on the screen, or none for null. Nothing that was half done carries over to it.
export function show(state, token) {
  const awaitsItsNote = isNoteOnly(state) && state.cards[token]?.answer === null && !state.cards[token].locked;
  const mode = state.mode === "help" ? "help" : awaitsItsNote ? "note" : "reading";
  const step = Math.max(0, firstOpenStep(state, picksOf(state, token)));
  return { ...state, shown: token, shownAt: null, step, mode, typed: "", waiting: false, upNext: null, remark: "", refusal: "" };
}

// Sends the shown item's draft, and shows the next item without waiting for the reply.
export function saveAndGoOn(state) {
  const saving = enqueue(state, { kind: "save", token: state.shown, ...entered(state) });
  return show(saving, nextToken(saving));
}
