// Makes the page show a state. All that the desk says is worked out from the state here, so it cannot go stale.
import { drawPanel, followStep, set } from "./panel.js";
import { currentKeys, hasSeveral, isComplete, isNoteOnly, picksOf } from "./questions.js";
import { canCarryOn, entered, isUnsaved, isWriting, requests, saves, shownCard } from "./state.js";

const $ = (selector) => document.querySelector(selector);
export const form = $("#answer");
export const note = form.elements.note;
export const help = $("#help");
const answerButtons = form.querySelectorAll(".choices [name=answer], [value=cannot]");
const controls = form.querySelectorAll("fieldset, .tools [name=answer]");

// `before` is the state that the page shows now, or null when it has just loaded.
export function render(state, before) {
  drawForm(state);
  if (hasSeveral(state)) drawPanel(state);
  drawMessages(state);
  drawItem(state, before);
  moveFocus(state);
  if (before && state.shown !== before.shown) {
    // A button that kept the focus would take the next Space, which is meant to scroll, as an answer to this item.
    if (form.contains(document.activeElement) && !isWriting(state)) $("#item").focus({ preventScroll: true });
    $("#item").scrollIntoView();
  }
  if (hasSeveral(state) && (state.step !== before?.step || state.shown !== before.shown)) followStep(state);
}

function itemHtml(state) {
  const card = shownCard(state);
  return (state.raw && card?.rawHtml) || card?.html || "";
}

const idleHtml = (state) => state.idle?.html ?? "<p>Fetching the next item…</p>";

function drawItem(state, before) {
  if (!before || state.shown !== before.shown || itemHtml(state) !== itemHtml(before)) $("article").innerHTML = itemHtml(state);
  if (!before || idleHtml(state) !== idleHtml(before)) $("#idle").innerHTML = idleHtml(state);
  set($("article"), "hidden", state.shown === null);
  set($("#idle"), "hidden", state.shown !== null);
}

function drawForm(state) {
  const [card, { answer, note: text }] = [shownCard(state), entered(state)];
  const closed = !card || card.locked;
  set(form, "ariaBusy", String(requests(state).length > 0));
  form.elements.token.value = card?.token ?? "";
  form.elements.version.value = card?.version ?? "";
  if (note.value !== text) note.value = text;
  for (const button of answerButtons) set(button, "ariaPressed", String(button.value === answer));
  for (const control of controls) set(control, "disabled", closed);
  set($("#forward"), "hidden", !canCarryOn(state));
  set($("#raw"), "disabled", !card);
  set($("#raw"), "ariaPressed", String(state.raw));
}

function drawMessages(state) {
  say($("#answered"), String(state.answered));
  say($("#saving"), status(state));
  say($("#hint"), hint(state));
  set($("#hint"), "hidden", !hint(state));
  say($("#problem span"), problem(state));
  set($("#problem"), "hidden", !problem(state));
  set($("#problem a"), "hidden", !state.trouble?.signedOut);
}

// A screen reader reads a message out each time that it is written, so only a change is.
function say(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function status(state) {
  if (saves(state).length) return "Saving…";
  return isUnsaved(state) ? "Not saved" : state.outcome;
}

function problem(state) {
  const trouble = state.trouble && (isUnsaved(state) || state.upNext in state.drafts ? `Not saved. ${state.trouble.message}` : state.trouble.message);
  return [state.refusal, trouble].filter(Boolean).join(" ");
}

function hint(state) {
  const card = shownCard(state);
  if (state.remark || !card) return state.remark;
  if (state.mode === "reason") return "Why can this not be labelled? Say so in the note, then press Enter.";
  if (currentKeys(state).includes(state.typed) && state.typed) return `Press Enter for ${state.typed}, or type the rest of the number.`;
  if (state.typed) return `${state.typed}… Type the rest of the number.`;
  if (card.locked) return card.hint ?? "Labelling has ended, so this answer can no longer be changed.";
  const draft = state.drafts[card.token];
  if (isUnsaved(state) && hasSeveral(state) && (draft.picks || /^\d/.test(draft.answer))) {
    return isComplete(picksOf(state)) ? "These answers are not saved yet." : "Answer every question to save this item.";
  }
  if (isUnsaved(state) && draft.answer !== null) return "This answer is not saved yet. Give it again to save it.";
  if (isUnsaved(state)) return "Your note is saved when you leave the box or carry on.";
  if (card.answer !== null && isNoteOnly(state)) return "This note is saved. You can still change it.";
  if (card.answer !== null) return "This is your saved answer. Choose again to change it.";
  return card.skipped ? "You skipped this earlier. If it cannot be labelled, press X." : "";
}

function moveFocus(state) {
  if (isWriting(state) && document.activeElement !== note) note.focus();
  if (!isWriting(state) && document.activeElement === note) $("#item").focus({ preventScroll: true });
  if (state.mode === "help" && !help.open) help.showModal();
  if (state.mode !== "help" && help.open) help.close();
}
