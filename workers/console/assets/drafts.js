// Keeps what is typed into a form, in this tab, until the server has taken it. Never a password, nor an address with one.
const { viewer, page, refused } = document.body.dataset;
const PREFIX = `draft ${viewer} ${page} `;

const draftKeyOf = (form) => PREFIX + form.getAttribute("action");
const isTicked = ({ type }) => type === "checkbox" || type === "radio";
const hasToken = ({ nodeName, value }) => nodeName === "INPUT" && /^\s*[\w+]+:\/\/[^\s/]*@/.test(value);
const controlsOf = (form) =>
  [...form.querySelectorAll("input, select, textarea")].filter(({ type }) => !/hidden|password|file/.test(type));

function isEdited(control) {
  if (isTicked(control)) return control.checked !== control.defaultChecked;
  if (!control.options) return control.value !== control.defaultValue;
  return (
    control.selectedIndex !==
    Math.max(
      0,
      [...control.options].findIndex((option) => option.defaultSelected),
    )
  );
}

function drafts() {
  const keys = Object.keys(sessionStorage).filter((key) => key.startsWith("draft "));
  return keys.map((key) => ({ key, ...JSON.parse(sessionStorage.getItem(key)) }));
}

function keepDraft({ target }) {
  const form = target.closest("form[method=post]");
  if (!form || !viewer) return;
  // In a refused form, what was typed before has become the default.
  const fields = controlsOf(form)
    .filter((control) => isEdited(control) || form.getAttribute("action") === refused)
    .filter((control) => !hasToken(control))
    .map((control) => {
      const { name, value, checked, labels, options } = control;
      return isTicked(control) ? { name, value, checked } : { name, value, label: !options && labels[0]?.textContent };
    });
  if (fields.length === 0) return sessionStorage.removeItem(draftKeyOf(form));
  sessionStorage.setItem(draftKeyOf(form), JSON.stringify({ once: form.elements.once.value, fields }));
}

function draftNotice(template, key, discard) {
  const notice = document.getElementById(template).content.firstElementChild.cloneNode(true);
  notice.querySelector("button").addEventListener("click", () => {
    sessionStorage.removeItem(key);
    discard();
    notice.remove();
  });
  return notice;
}

/** It says so, or an abandoned edit would pass for a saved one. */
function restoreDraft(form, { key, fields }) {
  const controls = controlsOf(form);
  for (const { name, value, checked } of fields) {
    const control = controls.find((each) => each.name === name && (checked === undefined || each.value === value));
    if (control) control[isTicked(control) ? "checked" : "value"] = checked ?? value;
  }
  const edited = controls.filter(isEdited);
  if (edited.length === 0) return;
  for (const control of edited) control.closest("details")?.setAttribute("open", "");
  const discard = () => {
    form.reset();
    controls[0].focus();
  };
  form.append(draftNotice("restored", key, discard));
}

/** For a form that has left the page, as when another form's button closed the session. */
function showOrphan({ key, fields }) {
  const texts = fields.filter(({ label, value }) => label && value.trim());
  if (texts.length === 0) return;
  const notice = draftNotice("orphan", key, () => document.querySelector("main").focus());
  for (const { label, value } of texts) {
    const box = Object.assign(document.createElement("textarea"), { value, readOnly: true, ariaLabel: label });
    notice.querySelector(".field").append(Object.assign(document.createElement("small"), { textContent: label }), box);
  }
  document.getElementById("orphans").append(notice);
}

document.addEventListener("input", keepDraft);
document.addEventListener("submit", (event) => {
  if (event.target.matches("[action^='/sign-out']")) sessionStorage.clear();
  else keepDraft(event);
});

const sent = /assay-sent=([\w-]+)/.exec(document.cookie)?.[1];
for (const draft of drafts()) {
  const form = [...document.querySelectorAll("form[method=post]")].find((each) => draftKeyOf(each) === draft.key);
  if (draft.once === sent) sessionStorage.removeItem(draft.key);
  else if (form) restoreDraft(form, draft);
  // The server has shown the text of a form that it refused.
  else if (draft.key.startsWith(PREFIX) && !refused) showOrphan(draft);
}
