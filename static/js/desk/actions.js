// The transitions for what the annotator does. Each takes the state and an event, and returns the next state.
import { canCarryOn, dropDraft, enqueue, entered, isBeingSaved, isLeaving, isWriting, nextToken, saves, show, shownCard } from "./state.js";

const TOO_SOON_MS = 300; // A key this soon after an item appears was meant for the one before.

const canEdit = (state) => state.shown !== null && !shownCard(state).locked && !isLeaving(state);
const canAnswer = (state, now) => canEdit(state) && state.shownAt !== null && now - state.shownAt >= TOO_SOON_MS;

function edit(state, changes) {
  const { token, version, note } = shownCard(state);
  const draft = { version, answer: null, note, ...state.drafts[token], ...changes };
  return { ...state, drafts: { ...state.drafts, [token]: draft } };
}

// Every answer comes through here, whether by key or by button.
export function answer(state, { value, now }) {
  if (value === "cannot" && canEdit(state) && !entered(state).note.trim()) return { ...state, mode: "reason" };
  if (!canAnswer(state, now)) return leaveNote(state);
  if (value === "skip" && shownCard(state).answer !== null) {
    return { ...state, remark: "You have answered this item, so it cannot be skipped. Change your answer, or carry on." };
  }
  // It is sent once no other save is on its way. So only one answer is ever out of sight and unconfirmed.
  return edit({ ...state, mode: "reading", waiting: true }, { answer: value });
}

// A character of a choice's key. Where one key starts another, as 1 starts 10, only Enter ends the shorter.
export function type(state, { character, now }) {
  if (!canAnswer(state, now)) return state;
  const typed = state.typed + character;
  const fitting = state.keys.filter((key) => key.startsWith(typed));
  if (fitting.length === 0) return { ...state, typed: "", remark: `${typed} is not one of the answers.` };
  if (fitting.length > 1 || fitting[0] !== typed) return { ...state, typed };
  return endTyping({ ...state, typed }, { now });
}

export function endTyping(state, { now }) {
  if (!state.typed || !state.keys.includes(state.typed)) return state;
  return answer({ ...state, typed: "" }, { value: String(state.keys.indexOf(state.typed)), now });
}

export const cancelTyping = (state) => ({ ...state, typed: "" });

export function openNote(state) {
  return state.mode === "reading" && state.shown !== null && !shownCard(state).locked ? { ...state, mode: "note" } : state;
}

export function writeNote(state, { note }) {
  if (state.shown === null) return state;
  const written = edit(state, { note });
  const unchanged = written.drafts[state.shown].answer === null && note === shownCard(state).note;
  return unchanged && !isBeingSaved(state, state.shown) ? dropDraft(written, state.shown) : written;
}

export function confirmNote(state, { now }) {
  return state.mode === "reason" ? answer(state, { value: "cannot", now }) : leaveNote(state);
}

export function leaveNote(state) {
  return isWriting(state) ? saveChangedNote({ ...state, mode: "reading" }) : state;
}

// A note on an item that has its answer has no later answer to be saved with, so it is saved by itself.
function saveChangedNote(state) {
  const [card, draft] = [shownCard(state), state.drafts[state.shown]];
  if (!draft || draft.answer !== null || card.answer === null) return state;
  if (card.answer === "cannot" && !draft.note.trim()) {
    return { ...dropDraft(state, card.token), remark: "An item that cannot be labelled needs its reason, so that was kept." };
  }
  const onItsWay = saves(state).findLast((save) => save.token === card.token)?.note === draft.note;
  return onItsWay ? state : enqueue(state, { kind: "save", token: card.token, ...entered(state) });
}

export function back(state) {
  return state.waiting ? state : enqueue(saveChangedNote({ ...state, mode: "reading", refusal: "" }), { kind: "back" });
}

export function forward(state) {
  return canCarryOn(state) && !isLeaving(state) ? show(saveChangedNote(state), nextToken(state)) : state;
}

export const toggleRaw = (state) => (state.shown === null ? state : { ...state, raw: !state.raw });
export const openHelp = (state) => ({ ...leaveNote(state), mode: "help" });
export const closeHelp = (state) => (state.mode === "help" ? { ...state, mode: "reading", shownAt: null } : state);
