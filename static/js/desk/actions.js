// The transitions for what the annotator does. Each takes the state and an event, and returns the next state.
import { currentKeys, firstOpenStep, hasSeveral, isComplete, isNoteOnly, picksOf, withOthersUnticked, withTickChanged } from "./questions.js";
import { canCarryOn, drafted, dropDraft, enqueue, entered, isBeingSaved, isLeaving, isWriting, nextToken, saves, show, shownCard } from "./state.js";

const TOO_SOON_MS = 300; // A key this soon after an item appears was meant for the one before.

const canEdit = (state) => state.shown !== null && !shownCard(state).locked && !isLeaving(state);
const canAnswer = (state, now) => canEdit(state) && state.shownAt !== null && now - state.shownAt >= TOO_SOON_MS;

function edit(state, changes) {
  const { token, version, note } = shownCard(state);
  const draft = { version, answer: null, note, ...state.drafts[token], ...changes };
  return { ...state, drafts: { ...state.drafts, [token]: draft } };
}

// A change that only brings back what is stored leaves no draft.
function change(state, changes) {
  const edited = edit(state, changes);
  const [card, draft] = [shownCard(state), edited.drafts[state.shown]];
  const unchanged = draft.answer === null && (drafted(draft) ?? card.answer) === card.answer && draft.note === card.note;
  return unchanged && !isBeingSaved(state, state.shown) ? dropDraft(edited, state.shown) : edited;
}

// Every answer comes through here, whether by key or by button.
export function answer(state, { value, now }) {
  if (value === "cannot" && canEdit(state) && !entered(state).note.trim()) return { ...state, mode: "reason" };
  if (!canAnswer(state, now)) return leaveNote(state);
  if (value === "skip" && shownCard(state).answer !== null) {
    return { ...state, remark: "You have answered this item, so it cannot be skipped. Change your answer, or carry on." };
  }
  // It is sent once no other save is on its way. So only one answer is ever out of sight and unconfirmed.
  return edit({ ...state, mode: "reading", waiting: true }, { answer: value, picks: null });
}

// A button of a step, by key or by click. It answers the step's question, or ticks one of its boxes.
export function choose(state, { step = state.step, place, now }) {
  if (!hasSeveral(state)) return answer(state, { value: String(place), now });
  if (!canAnswer(state, now)) return leaveNote(state);
  const [chosen, picks] = [state.steps[step], picksOf(state)];
  const here = { ...state, step, mode: "reading" };
  if (chosen.yes) return change(here, { answer: null, picks: withTickChanged(chosen, picks, place) });
  return goOn(here, picks.with(chosen.questions[0], place), now);
}

// Ends a group: what is not ticked does not apply.
export function finishStep(state, { step, now }) {
  if (!canAnswer(state, now)) return leaveNote(state);
  return goOn({ ...state, step, mode: "reading" }, withOthersUnticked(state.steps[step], picksOf(state)), now);
}

// Takes the current step's answer. The item is saved by the answer that it lacked, or by the one to its last step.
// So someone who gives all the answers to an earlier item again does not spill keys over into the next.
function goOn(state, picks, now) {
  const isLast = state.step === state.steps.length - 1;
  if (isComplete(picks) && (isLast || !isComplete(picksOf(state)))) return answer(state, { value: picks.join(), now });
  return change({ ...state, step: isLast ? firstOpenStep(state, picks) : state.step + 1 }, { answer: null, picks });
}

export function saveWhole(state, { now }) {
  if (!canAnswer(state, now)) return leaveNote(state);
  const picks = picksOf(state);
  if (isComplete(picks)) return answer(state, { value: picks.join(), now });
  return { ...state, step: firstOpenStep(state, picks), remark: "This question still needs its answer." };
}

// The Enter key. In a group it ends the group, unless the item has all its answers already.
export function enter(state, { now }) {
  const endsGroup = state.steps[state.step].yes && !isComplete(picksOf(state));
  return endsGroup ? finishStep(state, { step: state.step, now }) : saveWhole(state, { now });
}

export const goToStep = (state, { step }) => (step in state.steps ? { ...leaveNote(state), step } : state);
export const previousStep = (state) => goToStep(state, { step: state.step - 1 });
export const nextStep = (state) => goToStep(state, { step: state.step + 1 });

// A character of a choice's key. Where one key starts another, as 1 starts 10, only Enter ends the shorter.
export function type(state, { character, now }) {
  if (!canAnswer(state, now)) return state;
  const typed = state.typed + character;
  const fitting = currentKeys(state).filter((key) => key.startsWith(typed));
  if (fitting.length === 0) return { ...state, typed: "", remark: `${typed} is not one of the answers.` };
  if (fitting.length > 1 || fitting[0] !== typed) return { ...state, typed };
  return endTyping({ ...state, typed }, { now });
}

export function endTyping(state, { now }) {
  if (!state.typed || !currentKeys(state).includes(state.typed)) return state;
  return choose({ ...state, typed: "" }, { place: currentKeys(state).indexOf(state.typed), now });
}

export const cancelTyping = (state) => ({ ...state, typed: "" });

export function openNote(state) {
  return state.mode === "reading" && state.shown !== null && !shownCard(state).locked ? { ...state, mode: "note" } : state;
}

export const writeNote = (state, { note }) => (state.shown === null ? state : change(state, { note }));

export function confirmNote(state, { now }) {
  if (state.mode === "reason") return answer(state, { value: "cannot", now });
  return isNoteOnly(state) ? answer(state, { value: "0", now }) : leaveNote(state);
}

export function leaveNote(state) {
  return isWriting(state) ? saveChanges({ ...state, mode: "reading" }) : state;
}

// A change to an item that has its answer has no later answer to be saved with, so it is saved on leaving.
function saveChanges(state) {
  const [card, draft] = [shownCard(state), state.drafts[state.shown]];
  if (!draft || draft.answer !== null || card.answer === null) return state;
  const { answer: given, note } = entered(state);
  if (given === "cannot" && !note.trim()) {
    return { ...dropDraft(state, card.token), remark: "An item that cannot be labelled needs its reason, so that was kept." };
  }
  const last = saves(state).findLast((save) => save.token === card.token);
  const onItsWay = last?.note === note && (!draft.picks || last.answer === given);
  return onItsWay ? state : enqueue(state, { kind: "save", token: card.token, answer: given, note });
}

export function back(state) {
  return state.waiting ? state : enqueue(saveChanges({ ...state, mode: "reading", refusal: "" }), { kind: "back" });
}

export function forward(state) {
  return canCarryOn(state) && !isLeaving(state) ? show(saveChanges(state), nextToken(state)) : state;
}

export const toggleRaw = (state) => (state.shown === null ? state : { ...state, raw: !state.raw });
export const openHelp = (state) => ({ ...leaveNote(state), mode: "help" });
export const closeHelp = (state) => (state.mode === "help" ? { ...state, mode: "reading", shownAt: null } : state);
