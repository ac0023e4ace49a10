// Every page works without this. It saves a click here and there.
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

document.addEventListener("click", async ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) if (!menu.contains(target)) menu.open = false;
  const button = target.closest("[data-copy]");
  if (!button) return;
  await navigator.clipboard.writeText(button.previousElementSibling.textContent);
  button.textContent = "Copied";
  await pause(1500);
  button.textContent = "Copy";
});

document.addEventListener("keydown", ({ key }) => {
  const menu = key === "Escape" && document.querySelector(".menu[open]");
  if (!menu) return;
  menu.open = false;
  menu.querySelector("summary").focus();
});

for (const strip of document.querySelectorAll(".sections, .tabs")) {
  const current = strip.querySelector("[aria-current]")?.getBoundingClientRect();
  if (current) strip.scrollLeft = current.left - (strip.clientWidth - current.width) / 2;
}
const { viewing } = document.body.dataset;
if (viewing) setInterval(() => fetch(viewing).catch(() => {}), 20_000);
