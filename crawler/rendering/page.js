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

  // On a busy machine, the crawler hears of a request well after it is made, and the page of its answer likewise.
  let awaited = 0;
  const done = () => awaited--;
  for (const [owner, name] of [[window, "fetch"], [Response.prototype, "json"], [Response.prototype, "text"]]) {
    const original = owner[name];
    owner[name] = function (...values) {
      const promise = original.apply(this, values);
      awaited++;
      promise.then(done, done);
      return promise;
    };
  }
  const { send } = XMLHttpRequest.prototype;
  XMLHttpRequest.prototype.send = function (...values) {
    send.apply(this, values);
    if (this.readyState === XMLHttpRequest.DONE) return;
    awaited++;
    this.addEventListener("loadend", done, { once: true });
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
    const busy = timers.size > 0 || awaited > 0 || document.readyState !== "complete";
    return { hash, beginning: text.slice(0, 300), busy };
  };

  // Under a hash route, a link to a section can't be a fragment, so it is written `#/route?id=section`.
  const sectionOf = (href) => {
    const [route, query] = href.split("?");
    const id = route === location.hash.split("?")[0] && route && new URLSearchParams(query).get("id");
    return id && query.split("&").length === 1 && /^h\d$/.test(document.getElementById(id)?.localName) ? id : null;
  };

  // Where a router has moved to, or the route without its section. It is no redirect, since a server may not know it.
  const originalOf = (opened) => {
    const routeOf = (url) => url.pathname + (/^#[/!]/.test(url.hash) ? url.hash.split("?")[0] : "");
    if (sectionOf(location.hash)) return location.href.slice(0, location.href.lastIndexOf("?"));
    return routeOf(opened) !== "/" && routeOf(opened) !== routeOf(location) ? location.href : null;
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
      const section = sectionOf(link.getAttribute("href"));
      if (section) link.setAttribute("href", `#${section}`);
    }
    const head = root.querySelector("head");
    const prepend = (tag, values) => head?.prepend(Object.assign(inert.createElement(tag), values));
    const href = originalOf(new URL(opened));
    if (href && !root.querySelector("link[rel~=canonical i]")) prepend("link", { rel: "canonical", href });
    // A router may have changed the path that relative links start from.
    if (new URL(opened).pathname !== location.pathname && !root.querySelector("base[href]")) {
      prepend("base", { href: location.href });
    }
    const html = "<!DOCTYPE html>" + root.outerHTML;
    return html.length > longest ? null : html;
  };

  Object.defineProperty(window, "__orbweave", { value: Object.freeze({ progress, markup }) });
})();
