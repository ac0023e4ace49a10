// Asks before a loss, and takes the keyboard to what is wrong with a form.

/** Opens the folds around it, since a closed one hides both the field and what is said of it. */
function reveal(control) {
  for (let fold = control.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
}

function clearWrong(field) {
  field?.querySelector(".wrong")?.remove();
  for (const control of field?.querySelectorAll("[aria-invalid]") ?? []) control.removeAttribute("aria-invalid");
}

document.addEventListener("submit", (event) => {
  // A field asks if it is given a value other than its `data-unless`.
  const fields = [...event.target.querySelectorAll("input[data-confirm]")];
  const asker = fields.find(({ value, dataset }) => value && value !== dataset.unless) ?? event.submitter;
  const question = asker?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// The browser's own bubble fades, and is not shown at all in a fold.
document.addEventListener(
  "invalid",
  (event) => {
    const [control, field] = [event.target, event.target.closest(".field")];
    if (!field) return;
    event.preventDefault();
    clearWrong(field);
    const wrong = Object.assign(document.createElement("p"), { className: "wrong", role: "alert" });
    wrong.textContent = control.validationMessage;
    (field.querySelector("legend") ?? control).after(wrong);
    control.setAttribute("aria-invalid", "true");
    reveal(control);
    control.form.querySelector(":is(input, select, textarea):invalid").focus();
  },
  true,
);

document.addEventListener("input", ({ target }) => clearWrong(target.closest(".field")));

for (const control of document.querySelectorAll("[aria-invalid]")) reveal(control);
const culprit = document.querySelector("[aria-invalid]") ?? document.querySelector("[data-refused] [role=alert]");
if (culprit?.role === "alert") culprit.tabIndex = -1;
culprit?.focus();
