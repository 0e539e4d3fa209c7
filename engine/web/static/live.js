// Keeps the live part of a console page up to date, by fetching the page again. Text fields stand outside that part.
const BUSY_MS = 1000;
const IDLE_MS = 15000;
const live = document.getElementById("live");

// Touching only what differs keeps the focus, the selection and a screen reader's place.
function update(shown, fresh) {
  if (shown.nodeName === "NOSCRIPT" || shown.isEqualNode(fresh)) return;
  if (shown.nodeName !== fresh.nodeName || shown.nodeType !== Node.ELEMENT_NODE) return shown.replaceWith(fresh);
  for (const name of shown.getAttributeNames()) if (!fresh.hasAttribute(name)) shown.removeAttribute(name);
  for (const { name, value } of fresh.attributes) shown.setAttribute(name, value);
  const [before, after] = [[...shown.childNodes], [...fresh.childNodes]];
  after.forEach((node, index) => (before[index] ? update(before[index], node) : shown.append(node)));
  before.slice(after.length).forEach((node) => node.remove());
}

async function refresh() {
  const response = await fetch(live.dataset.source, { redirect: "error" });
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("live");
  if (fresh) update(live, fresh);
}

while (live) {
  await new Promise((resolve) => setTimeout(resolve, live.dataset.busy ? BUSY_MS : IDLE_MS));
  if (!document.hidden) await refresh().catch(() => {}); // the server may be restarting
}
