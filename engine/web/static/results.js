// Reports clicks and returns, removes pictures that can't be had, and moves between hits with j and k.
const OPENED = "orbweave-opened";

for (const link of document.querySelectorAll("a[data-hit]")) {
  // Not every browser honours `ping`, so the script takes it over.
  const report = link.getAttribute("ping");
  link.removeAttribute("ping");
  link.addEventListener("auxclick", (event) => event.button === 1 && navigator.sendBeacon(report));
  link.addEventListener("click", (event) => {
    navigator.sendBeacon(report);
    const sameTab = !(event.ctrlKey || event.metaKey || event.shiftKey);
    if (sameTab) sessionStorage.setItem(OPENED, link.dataset.hit);
  });
}

// The server knows when the click was, and decides whether this return is a quick one.
addEventListener("pageshow", (event) => {
  const opened = sessionStorage.getItem(OPENED);
  sessionStorage.removeItem(OPENED);
  const back = event.persisted || performance.getEntriesByType("navigation")[0]?.type === "back_forward";
  if (opened && back) navigator.sendBeacon(new URL(`../api/return?id=${opened}`, import.meta.url));
});

for (const picture of document.querySelectorAll(".found img")) picture.decode().catch(() => picture.remove());

document.addEventListener("keydown", (event) => {
  const step = { j: 1, k: -1 }[event.key];
  if (!step || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input")) return;
  // Tab may have moved the focus to another link of a hit, or past the hits.
  const place = document.activeElement.closest(".hit, .pictures li") ?? document.activeElement;
  const side = step > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const hits = [...document.querySelectorAll(".hit, .pictures li")].filter((hit) => place.compareDocumentPosition(hit) & side);
  hits.at(step > 0 ? 0 : -1)?.querySelector("a[data-hit]").focus();
});
