// Keeps the live part of a console page up to date, by fetching the page again. Forms stand outside that part.
const BUSY_MS = 1000;
const IDLE_MS = 15000;

const live = () => document.getElementById("live");
const state = () => live().querySelector("[data-announce]")?.textContent.trim();

async function refresh() {
  const response = await fetch(live().dataset.source, { redirect: "error" });
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("live");
  // Swapping under a pressed button would swallow the click, and under a selection would drop it.
  if (!fresh || fresh.isEqualNode(live()) || live().matches(":active") || !getSelection().isCollapsed) return;
  const [focused, before] = [document.activeElement.id, state()];
  live().replaceWith(fresh);
  document.getElementById(focused)?.focus({ preventScroll: true });
  if (state() !== before) document.getElementById("announcer").textContent = state();
}

while (live()) {
  await new Promise((resolve) => setTimeout(resolve, live().dataset.busy ? BUSY_MS : IDLE_MS));
  if (!document.hidden) await refresh().catch(() => {}); // the server may be restarting
}
