// The little behaviour that the pages need beyond htmx. The content security policy allows no inline script.
document.addEventListener("click", async ({ target }) => {
  if (!target.dataset.copy) return;
  const input = document.getElementById(target.dataset.copy);
  input.select();
  await navigator.clipboard.writeText(input.value);
  target.textContent = "Copied";
});

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

document.addEventListener("change", ({ target }) => {
  if ("submits" in target.dataset) target.form.requestSubmit();
});
