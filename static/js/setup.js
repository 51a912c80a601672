// The set-up's forms. What is typed stays in this tab's storage until the server says that it was saved, so it
// outlives a reload, Back and a link. See validation/pages/kept.py.
(() => {
  const form = document.querySelector("form[data-kept-as]");
  const key = `typed:${form?.dataset.keptAs}`;

  const saved = document.cookie.match(/(?:^|; )saved_form=([^;]+)/)?.[1];
  if (saved) sessionStorage.removeItem(`typed:${saved}`);
  document.cookie = "saved_form=; max-age=0; path=/";
  if (form && "saved" in form.dataset) sessionStorage.removeItem(key);

  // A page that the browser brings back from memory shows an older draft.
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

  for (const link of document.querySelectorAll(".steps [data-step]")) {
    const start = `typed:${link.closest(".steps").dataset.draft}.${link.dataset.step}.`;
    if (!Object.keys(sessionStorage).some((each) => each.startsWith(start) && each !== key)) continue;
    link.classList.add("unsaved");
    document.querySelector("#unsaved-steps")?.removeAttribute("hidden");
  }
  if (!form) return;

  const typed = JSON.parse(sessionStorage.getItem(key) ?? "{}");
  const isKept = (box) => box.name && !["hidden", "file", "password", "submit", "button"].includes(box.type);
  const nameOf = (box) => (box.type === "checkbox" ? `${box.name}=${box.value}` : box.name);

  form.addEventListener("input", ({ target }) => {
    if (!isKept(target)) return;
    typed[nameOf(target)] = target.type === "checkbox" ? target.checked : target.value;
    sessionStorage.setItem(key, JSON.stringify(typed));
  });

  const questions = form.querySelector(".questions");
  const blocks = () => [...questions.querySelectorAll(".asked")];

  function addQuestion(number) {
    const blank = form.querySelector("#blank-question").innerHTML;
    questions.insertAdjacentHTML("beforeend", blank.replaceAll("__number__", number));
    form.querySelector("#add-question").hidden = blocks().length >= questions.dataset.most;
  }

  form.querySelector("#add-question")?.addEventListener("click", () => {
    addQuestion(Math.max(...blocks().map((block) => block.dataset.number)) + 1);
    blocks().at(-1).querySelector("input").focus();
  });

  // Returns whether the box changed.
  function putBack(box) {
    const kept = typed[nameOf(box)];
    if (!isKept(box) || kept === undefined) return false;
    const [property, value] = { checkbox: ["checked", kept], radio: ["checked", box.value === kept] }[box.type] ?? ["value", kept];
    if (box[property] === value) return false;
    box[property] = value;
    box.closest("details")?.setAttribute("open", "");
    return true;
  }

  // A page that answers the form already shows all that was sent.
  if (!("sent" in form.dataset)) {
    const numbers = Object.keys(typed).map((name) => Number(name.match(/^q(\d+)-/)?.[1] ?? 0));
    for (const number of questions ? new Set(numbers.sort((a, b) => a - b)) : []) {
      if (!questions.querySelector(`[data-number="${number}"]`)) addQuestion(number);
    }
    if ([...form.elements].filter(putBack).length) {
      document.querySelector("#put-back").hidden = false;
      addEventListener("load", () => form.dispatchEvent(new Event("input")));
    } else sessionStorage.removeItem(key);
  }

  document.addEventListener("click", (event) => {
    const { target } = event;
    if (target.matches("[data-forgets]")) sessionStorage.removeItem(key);
    if (target.matches("[data-fills]")) {
      const named = form.elements[target.dataset.fills];
      named.value = target.value;
      const box = named instanceof RadioNodeList ? [...named].find((radio) => radio.checked) : named;
      box.dispatchEvent(new Event("input", { bubbles: true }));
    }
    const opensHere = !(event.ctrlKey || event.metaKey || event.shiftKey);
    if (target.matches("[data-step]") && opensHere && sessionStorage.getItem(key)) {
      event.preventDefault();
      form.append(Object.assign(document.createElement("input"), { type: "hidden", name: "go", value: target.dataset.step }));
      form.submit();
    }
  });
})();
