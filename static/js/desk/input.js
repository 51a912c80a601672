// Turns keys, clicks and typing into the events of actions.js.
import { form, help, note } from "./page.js";
import { currentKeys, hasSeveral, isNoteOnly } from "./questions.js";

const COMMANDS = {
  ArrowLeft: { type: "back" },
  ArrowRight: { type: "forward" },
  N: { type: "openNote" },
  R: { type: "toggleRaw" },
  S: { type: "answer", value: "skip" },
  X: { type: "answer", value: "cannot" },
  "?": { type: "openHelp" },
};
const AMONG_QUESTIONS = {
  ArrowUp: { type: "previousStep" },
  Backspace: { type: "previousStep" },
  ArrowDown: { type: "nextStep" },
  Enter: { type: "enter" },
};
const WHILE_TYPING = { Enter: { type: "endTyping" }, Escape: { type: "cancelTyping" }, Backspace: { type: "cancelTyping" } };
const ANSWERING = ["answer", "choose", "finishStep", "saveWhole"];

export function listen(dispatch, currentState) {
  addEventListener("keydown", (key) => {
    if (key.isComposing || key.keyCode === 229 || key.ctrlKey || key.metaKey || key.altKey) return;
    const event = key.target === note ? meaningInNote(key) : meaning(key, currentState());
    const isHeldOnButton = key.repeat && key.key === "Enter" && key.target instanceof HTMLButtonElement;
    if (event || isHeldOnButton) key.preventDefault();
    if (event && !key.repeat) dispatch(event);
  });

  // A clicked button does not take the focus, or Space and Enter would press it again.
  form.addEventListener("mousedown", (press) => {
    if (press.target.closest("button")) press.preventDefault();
  });
  form.addEventListener("click", (click) => {
    const button = click.target.closest("button");
    if (!button) return;
    click.preventDefault();
    const event = meaningOfButton(button);
    if (click.detail < 2 || !ANSWERING.includes(event.type)) dispatch(event); // A double click is one answer.
  });

  note.addEventListener("focus", () => dispatch({ type: "openNote" }));
  note.addEventListener("input", () => dispatch({ type: "writeNote", note: note.value }));
  note.addEventListener("blur", () => {
    // Going to another window does not leave the note, which stays the active element.
    if (document.activeElement !== note) dispatch({ type: "leaveNote" });
  });

  help.addEventListener("cancel", () => dispatch({ type: "closeHelp" }));
  help.addEventListener("click", ({ target }) => {
    if (target === help || target.closest("button")) dispatch({ type: "closeHelp" });
  });
}

function meaningOfButton(button) {
  if (button.name === "answer") return { type: "answer", value: button.value };
  const step = Number(button.closest("[data-step]")?.dataset.step);
  return "place" in button.dataset ? { type: "choose", step, place: Number(button.dataset.place) } : { type: button.value, step };
}

function meaningInNote({ key, shiftKey }) {
  if (key === "Escape") return { type: "leaveNote" };
  return key === "Enter" && !shiftKey ? { type: "confirmNote" } : null;
}

function meaning(key, state) {
  const { mode, typed } = state;
  if (mode === "help") return key.key === "?" || key.key === "Escape" ? { type: "closeHelp" } : null;
  if (typed && key.key in WHILE_TYPING) return WHILE_TYPING[key.key];
  const pressesAControl = key.key === "Enter" && key.target.matches("a, button, summary");
  if (hasSeveral(state) && key.key in AMONG_QUESTIONS && !pressesAControl) return AMONG_QUESTIONS[key.key];
  if (isNoteOnly(state) && key.key === "Enter" && !pressesAControl) return { type: "confirmNote" };
  const used = isNoteOnly(state) ? "" : currentKeys(state).join("");
  const character = characterOf(key, used);
  if (character in COMMANDS) return COMMANDS[character];
  const isOfAChoice = character.length === 1 && (used.includes(character) || /\d/.test(character));
  return isOfAChoice ? { type: "type", character } : null;
}

// What was typed counts first. Where a layout has no Latin letter or no digit on a key, the key's place counts.
function characterOf({ key, code, shiftKey }, used) {
  if (/^[a-z0-9?]$/i.test(key) || (key.length === 1 && used.includes(key))) return key.toUpperCase();
  if (code.startsWith("Digit") && !shiftKey) return code.at(-1);
  if (code.startsWith("Key") && /[^ -~]/.test(key)) return code.at(-1);
  return key === "," ? "." : key;
}
