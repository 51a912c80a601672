// The little behaviour that the pages need beyond htmx. The content security policy allows no inline script.
document.addEventListener("click", ({ target }) => {
  if (!target.dataset.copy) return;
  document.getElementById(target.dataset.copy).select();
  // Browsers offer navigator.clipboard on https alone. If this fails too, the text is at least selected.
  target.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
});

document.addEventListener("click", ({ target }) => {
  const menu = document.querySelector(".menu[open]");
  if (menu && !menu.firstElementChild.contains(target)) menu.open = false;
});

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question.trim().replace(/\s+/g, " "))) event.preventDefault();
});

// Signing in again in another tab changes the cookie. The server still checks whose page this is.
document.addEventListener("htmx:configRequest", ({ detail }) => {
  const token = document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1];
  if (token && detail.verb === "post") detail.parameters.csrfmiddlewaretoken = token;
});

// When a request fails, the page stays as it is, with whatever has been typed into it.
const SIGNED_OUT = `Your sign-in has expired. <a href="/" target="_blank">Sign in again in a new tab</a>, then carry on here.`;
const NOT_SENT = "What is outlined in red did not go through. Check your connection, and send it again.";

function showTrouble(isSignedOut) {
  const html = isSignedOut ? SIGNED_OUT : document.querySelector(".not-sent") && NOT_SENT;
  const notice = document.querySelector(".trouble");
  if (notice?.innerHTML === html) return;
  notice?.remove();
  if (html) document.querySelector("main").insertAdjacentHTML("afterbegin", `<p class="notice warn trouble" role="alert">${html}</p>`);
}

for (const failure of ["htmx:sendError", "htmx:responseError"]) {
  document.addEventListener(failure, ({ target, detail }) => {
    if (detail.requestConfig.verb === "post") target.classList.add("not-sent"); // A poll tries again by itself.
    showTrouble(detail.xhr.status === 401);
  });
}

document.addEventListener("htmx:afterRequest", ({ target, detail }) => {
  if (!detail.successful) return;
  target.classList.remove("not-sent");
  showTrouble(false);
});

// The browser asks before it leaves work that is neither saved nor kept by setup.js.
let leavingForm = null;
document.addEventListener("submit", (event) => (leavingForm = event.defaultPrevented ? null : event.target));

addEventListener("beforeunload", (event) => {
  const isUnsaved = (box) => box.value !== box.defaultValue && box.form !== leavingForm;
  const boxes = [...document.querySelectorAll("[data-warns-unsaved]")];
  if (boxes.some(isUnsaved) || document.querySelector("form.not-sent:not([data-kept-as])")) event.preventDefault();
});

// A refused form comes back as a fresh page with the reason on top (see ProblemMiddleware). Its text is put back.
const TEXT_BOXES = ["text", "textarea", "number", "date", "url", "email"];

document.addEventListener("submit", (event) => {
  if (event.defaultPrevented || event.target.getAttribute("method") !== "post") return;
  const typed = [...event.target.elements].filter((box) => TEXT_BOXES.includes(box.type) && box.id && box.value !== box.defaultValue);
  sessionStorage.setItem("sent", JSON.stringify({ page: location.pathname + location.search, typed: typed.map((box) => [box.id, box.value]) }));
});

const sent = JSON.parse(sessionStorage.getItem("sent"));
sessionStorage.removeItem("sent");
if (sent?.page === location.pathname + location.search && document.querySelector("main > .refusal")) {
  for (const [id, value] of sent.typed) {
    const box = document.getElementById(id);
    if (box) box.value = value;
    box?.closest("details")?.setAttribute("open", "");
  }
}

document.addEventListener("change", ({ target }) => {
  if ("submits" in target.dataset) target.form.requestSubmit();
});

for (const zone of document.querySelectorAll(".drop")) {
  for (const kind of ["dragover", "dragleave", "drop"]) {
    zone.addEventListener(kind, (event) => {
      event.preventDefault();
      zone.classList.toggle("over", kind === "dragover");
      if (kind !== "drop") return;
      const input = zone.querySelector("input");
      input.files = event.dataTransfer.files;
      input.dispatchEvent(new Event("change", { bubbles: true }));
    });
  }
}
