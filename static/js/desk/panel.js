// Makes the panel of several questions show a state.
import { isAnswered, isComplete, picksOf } from "./questions.js";
import { isUnsaved } from "./state.js";

const sections = [...document.querySelectorAll("#answer .step")];
const links = [...document.querySelectorAll("#answer .step-list button")];
const save = document.querySelector("#save");

export function drawPanel(state) {
  const picks = picksOf(state);
  state.steps.forEach((step, index) => {
    for (const element of [sections[index], links[index]]) {
      set(element, "ariaCurrent", index === state.step ? "step" : null);
      element.classList.toggle("answered", isAnswered(step, picks));
    }
    for (const button of sections[index].querySelectorAll("button")) {
      const [pick, place] = [picks[button.dataset.question], Number(button.dataset.place)];
      if (button.value === "finishStep") set(button, "ariaPressed", String(isAnswered(step, picks)));
      else if (step.yes) set(button, "ariaChecked", String(pick === step.yes[place]));
      else set(button, "ariaPressed", String(pick === place));
    }
  });
  set(save, "hidden", !(isUnsaved(state) && isComplete(picks)));
}

// Keeps the question that the next key answers in sight.
export function followStep(state) {
  const [section, link] = [sections[state.step], links[state.step]];
  // Only the panel scrolls, so the item stays where its reader left it.
  const [list, row] = [section.parentElement, link.parentElement];
  list.scrollTop = section.offsetTop - Math.max(0, list.clientHeight - section.offsetHeight) / 2;
  row.scrollLeft = link.offsetLeft - (row.clientWidth - link.offsetWidth) / 2;
  if (list.contains(document.activeElement) || row.contains(document.activeElement)) section.focus({ preventScroll: true });
}

// Writing an attribute has the browser work out styles again, even if the value is the same.
export function set(element, property, value) {
  if (element[property] !== value) element[property] = value;
}
