// Runs in every page before the page's own scripts, and tells the crawler how far they have got.
(() => {
  // WebRTC talks past the proxy.
  delete window.RTCPeerConnection;
  delete window.webkitRTCPeerConnection;

  // A short timer may still write the page. One that timers keep setting is a clock or a poll.
  const LONGEST_TIMER = 3000;
  const LONGEST_CHAIN = 3;
  const timers = new Set();
  const { setTimeout: set, clearTimeout: clear } = window;
  let chain = 0;
  window.setTimeout = (callback, delay, ...values) => {
    if (typeof callback !== "function" || delay > LONGEST_TIMER) return set(callback, delay, ...values);
    const link = chain + 1;
    const id = set(() => {
      timers.delete(id);
      chain = link;
      try {
        callback(...values);
      } finally {
        chain = 0;
      }
    }, delay);
    if (link <= LONGEST_CHAIN) timers.add(id);
    return id;
  };
  window.clearTimeout = (id) => {
    timers.delete(id);
    clear(id);
  };

  // The children that a reader sees, also inside web components.
  const shown = (node) => {
    if (node.shadowRoot) return [...node.shadowRoot.childNodes].filter((child) => child.localName !== "style");
    const assigned = node.localName === "slot" && node.assignedNodes ? node.assignedNodes() : [];
    return assigned.length ? assigned : node.childNodes;
  };

  const textOf = (node) => {
    if (node.nodeType === Node.TEXT_NODE) return node.data;
    if (["script", "style", "noscript"].includes(node.localName)) return "";
    return Array.from(shown(node), textOf).join(" ");
  };

  const progress = () => {
    const text = document.body ? textOf(document.body).replace(/\s+/g, " ").trim() : "";
    let hash = 0;
    for (let i = 0; i < text.length; i++) hash = (hash * 31 + text.charCodeAt(i)) | 0;
    return { hash, beginning: text.slice(0, 300), busy: timers.size > 0 || document.readyState !== "complete" };
  };

  // Under a hash route, a link to a section can't be a fragment, so it is written `#/route?id=section`.
  const sectionOf = (link) => {
    const [route, query] = (link.getAttribute("href") ?? "").split("?");
    const id = route === location.hash.split("?")[0] && route && new URLSearchParams(query).get("id");
    return id && query.split("&").length === 1 && /^h\d$/.test(document.getElementById(id)?.localName) ? id : null;
  };

  const markup = (opened, longest) => {
    // A document with no window loads nothing and runs no component's code.
    const inert = document.implementation.createHTMLDocument();
    const copy = (node) => {
      const twin = inert.importNode(node, false);
      for (const child of shown(node)) if (child.localName !== "noscript") twin.appendChild(copy(child));
      return twin;
    };
    const root = copy(document.documentElement);
    for (const link of root.querySelectorAll("a[href*='?id=']")) {
      if (sectionOf(link)) link.setAttribute("href", `#${sectionOf(link)}`);
    }
    // A router may have changed the path that relative links start from.
    if (new URL(opened).pathname !== location.pathname && !root.querySelector("base[href]")) {
      root.querySelector("head")?.prepend(Object.assign(inert.createElement("base"), { href: location.href }));
    }
    const html = "<!DOCTYPE html>" + root.outerHTML;
    return html.length > longest ? null : html;
  };

  Object.defineProperty(window, "__orbweave", { value: Object.freeze({ progress, markup }) });
})();
