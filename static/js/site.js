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

// The page stays as it is, with whatever has been typed into it.
const SIGNED_OUT = `<p class="notice warn sign-in-expired" role="alert">
  Your sign-in has expired. <a href="/" target="_blank">Sign in again in a new tab</a>, then carry on here.</p>`;

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  const notice = document.querySelector(".sign-in-expired");
  if (detail.successful) notice?.remove();
  else if (detail.xhr.status === 401 && !notice) document.querySelector("main").insertAdjacentHTML("afterbegin", SIGNED_OUT);
});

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
