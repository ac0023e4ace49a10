// Keeps a page true while it is open: fetches it again, and has Idiomorph change only what differs.
/* global Idiomorph */
const PACES = {
  busy: { firstMs: 1500, slowestMs: 1500, rest: 3 },
  quiet: { firstMs: 3000, slowestMs: 15_000, rest: 20 },
};
const RETRY_MS = 15_000;
const main = document.querySelector("main");

/** What tells an element with no id from its neighbours, so that focus, scrolling and folds follow it when it moves. */
const KEYS = {
  "tbody tr": (row) => row.querySelector("a")?.getAttribute("href"),
  details: (fold) => fold.querySelector("summary").firstChild?.textContent.replace(/\d+/g, ""),
  "[aria-label][tabindex]": (box) => box.getAttribute("aria-label"),
};
const idOf = (element) => element.getAttribute("id");

function giveIds(root) {
  const counts = new Map();
  for (const element of root.querySelectorAll(`:is(${Object.keys(KEYS).join()}):not([id])`)) {
    const key = Object.entries(KEYS).find(([selector]) => element.matches(selector))[1](element);
    if (!key) continue;
    const name = `${idOf(element.closest("[id]"))}/${encodeURIComponent(key)}`;
    counts.set(name, (counts.get(name) ?? 0) + 1);
    element.setAttribute("id", `${name}/${counts.get(name)}`);
  }
}

function isChanged(control) {
  if (!control.options) return control.value !== control.defaultValue || control.checked !== control.defaultChecked;
  return control.value !== (control.querySelector("[selected]") ?? control.options[0] ?? control).value;
}

/**
 * In a refused form, what was typed has become the default. And if "Pause" became "Resume" while its answer was on its
 * way, a second click would undo the first.
 */
const sent = new WeakSet(
  [...main.querySelectorAll("form")].filter((form) => form.getAttribute("action") === document.body.dataset.refused),
);
// On the window, so that it comes after the question that can call the form off.
window.addEventListener("submit", ({ target, defaultPrevented }) => defaultPrevented || sent.add(target));

/** Somebody has sent it, is filling it in, or has yet to read what is wrong with it. */
function isInUse(form) {
  const controls = [...form.querySelectorAll("input, select, textarea")];
  return sent.has(form) || form.querySelector("[role=alert]") || controls.some(isChanged);
}

/** Whether the page has typed text for which `next` has no place. */
function wouldLoseText(next) {
  const isGone = (form) => !next.getElementById(idOf(form));
  const hasText = (form) =>
    [...form.querySelectorAll("textarea, input:not([type]), input[type=text]")].some(({ value }) => value.trim());
  return [...main.querySelectorAll("form")].some((form) => isGone(form) && isInUse(form) && hasText(form));
}

/** Copies into `next` what only this window knows. */
function carryOver(next) {
  const twinOf = (element) => next.getElementById(idOf(element));
  for (const fold of main.querySelectorAll("details[id]")) twinOf(fold)?.toggleAttribute("open", fold.open);
  // With a new key, the second click of a double click would be another request.
  for (const key of main.querySelectorAll("[name=once]"))
    twinOf(key.form)?.querySelector("[name=once]")?.setAttribute("value", key.value);
  const said = [...main.querySelectorAll("#notice, #refusal")];
  next.getElementById("heading").after(...said.map((notice) => notice.cloneNode(true)));
}

function show(next) {
  for (const root of [main, next.querySelector("main")]) giveIds(root);
  carryOver(next);
  document.title = next.title;
  const beforeNodeMorphed = (node, wanted) => !node.isEqualNode(wanted) && !(node.nodeName === "FORM" && isInUse(node));
  Idiomorph.morph(main, next.querySelector("main"), { callbacks: { beforeNodeMorphed } });
  document.dispatchEvent(new Event("refreshed"));
}

/** Gives the id of the notice that says why it could not, or null. */
async function refresh() {
  const response = await fetch(main.dataset.live, { headers: { "assay-refresh": "true" } }).catch(() => null);
  if (!response || response.status === 429 || response.status >= 500) return "offline";
  const text = await response.text().catch(() => "");
  const next = new DOMParser().parseFromString(text, "text/html");
  if (!next.getElementById("heading")) return "offline";
  if (wouldLoseText(next)) return "outdated";
  if (response.redirected) location.assign(response.url);
  else show(next);
  return null;
}

/** A page that nobody can see asks for nothing, and one that comes into view asks at once. */
function nextLook(ms) {
  return new Promise((resolve) => {
    const look = () => {
      if (document.hidden) return;
      clearTimeout(timer);
      document.removeEventListener("visibilitychange", look);
      resolve();
    };
    const timer = setTimeout(look, ms);
    document.addEventListener("visibilitychange", look);
  });
}

async function follow() {
  for (let wait = PACES[main.dataset.pace].firstMs; main.dataset.live; ) {
    await nextLook(wait);
    const [before, started] = [main.textContent, performance.now()];
    const trouble = await refresh();
    for (const notice of document.querySelectorAll(".trouble")) notice.hidden = notice.id !== trouble;
    // A page that is slow to draw rests for longer, so that it takes a fixed share of the server at most.
    const { firstMs, slowestMs, rest } = PACES[main.dataset.pace];
    const due = main.textContent === before ? Math.min(wait * 1.5, slowestMs) : firstMs;
    wait = trouble ? Math.min(wait * 2, RETRY_MS) : Math.max(due, (performance.now() - started) * rest);
  }
}

void follow();
