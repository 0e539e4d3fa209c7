// Runs in every page before the page's own scripts, and tells the crawler how far they have got.
(() => {
  // WebRTC would open connections that the crawler can't intercept.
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

  // Requests are counted here too, since on a busy machine the crawler hears of them late.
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

  // A closed shadow root can be reached only at the moment when it is made.
  const shadowRoots = new WeakMap();
  const { attachShadow } = Element.prototype;
  Element.prototype.attachShadow = function (options) {
    const root = attachShadow.call(this, options);
    shadowRoots.set(this, root);
    return root;
  };

  // The children that a reader sees, also inside web components.
  const shown = (node) => {
    const root = node.shadowRoot || shadowRoots.get(node);
    if (root) return [...root.childNodes].filter((child) => child.localName !== "style");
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
    return { hash, length: text.length, beginning: text.slice(0, 300), busy };
  };

  const MOST_STEPS = 40;
  const MOST_PANES = 3;
  const scrolled = new Set();
  const nextFrame = () => new Promise((resolve) => requestAnimationFrame(() => set(resolve)));

  // The page itself, and the widest of the elements that have a scroll bar of their own.
  const scrollers = () => {
    const panes = [];
    const visit = (node) => {
      if (node.scrollHeight > node.clientHeight && /auto|scroll/.test(getComputedStyle(node).overflowY)) panes.push(node);
      for (const child of shown(node)) if (child.nodeType === Node.ELEMENT_NODE) visit(child);
    };
    if (document.body) visit(document.body);
    panes.sort((one, other) => other.clientWidth - one.clientWidth);
    return [document.scrollingElement, ...panes.slice(0, MOST_PANES)].filter(Boolean);
  };

  // Scrolls to the end a screen at a time, so that every part comes into view. Says whether anything moved.
  const scrollDown = async () => {
    // An endless list writes its page number into the address as it scrolls. That is no move to another route.
    history.pushState = history.replaceState = () => {};
    let moved = false;
    for (const scroller of scrollers()) {
      const end = scroller.scrollHeight - scroller.clientHeight;
      const step = Math.max(scroller.clientHeight, (end - scroller.scrollTop) / MOST_STEPS);
      for (let top = scroller.scrollTop; top < end - 1; ) {
        top += step;
        scroller.scrollTo({ top, behavior: "instant" });
        scrolled.add(scroller);
        moved = true;
        await nextFrame();
      }
    }
    if (moved) await nextFrame();
    return moved;
  };

  // A list that draws only the rows in view has dropped its first rows by now.
  const scrollBack = async () => {
    for (const scroller of scrolled) scroller.scrollTo({ top: 0, behavior: "instant" });
    if (scrolled.size) await nextFrame().then(nextFrame);
  };

  const MOST_BUTTONS = 20;
  const LONGEST_LABEL = 60;
  let firstTexts = null;

  const descendants = (node, found = []) => {
    for (const child of shown(node)) {
      found.push(child);
      if (!["script", "style", "noscript"].includes(child.localName)) descendants(child, found);
    }
    return found;
  };
  const textNodes = () => descendants(document.body ?? document).filter((node) => node.nodeType === Node.TEXT_NODE);

  // A link is followed by the crawler. A form's button, or a label that stands for one of its fields, is left alone.
  const mayPress = (element) => {
    const href = element.closest("a[href]")?.getAttribute("href");
    const button = element.closest("button");
    const usesForm = element.closest("label") || (button?.form && button.type !== "button");
    return element.checkVisibility() && !usesForm && !button?.disabled && (!href || /^(#$|#!$|javascript:)/.test(href));
  };

  // Clicks the controls whose whole text matches the pattern. Says whether there was one.
  const pressMore = (pattern) => {
    const label = new RegExp(pattern, "i");
    const matches = (node) => label.test(textOf(node).replace(/\s+/g, " ").trim());
    const texts = textNodes().filter((node) => node.data.trim());
    firstTexts ??= texts.map((node) => node.data);
    const short = texts.filter((node) => node.data.trim().length < LONGEST_LABEL && node.parentElement);
    const controls = short.map(({ parentElement }) => parentElement.closest("button, a, [role=button]") ?? parentElement);
    const found = [...new Set(controls)].filter((one) => matches(one) && mayPress(one)).slice(0, MOST_BUTTONS);
    // A click also reaches the elements around its target.
    const pressed = found.filter((one) => !found.some((other) => other !== one && one.contains(other)));
    for (const control of pressed) control.click();
    return pressed.length > 0;
  };

  // Whether the page still shows nearly all that it showed before the first press. Some buttons turn the page.
  const keptText = () => {
    const now = new Set(textNodes().map((node) => node.data));
    const length = (texts) => texts.join("").length;
    return length(firstTexts.filter((text) => !now.has(text))) <= Math.max(length(firstTexts) / 10, LONGEST_LABEL);
  };

  // Under a hash route, a link to a section can't be a fragment, so it is written `#/route?id=section`.
  const sectionOf = (href) => {
    const [route, query] = href.split("?");
    const id = route === location.hash.split("?")[0] && route && new URLSearchParams(query).get("id");
    return id && query.split("&").length === 1 && /^h\d$/.test(document.getElementById(id)?.localName) ? id : null;
  };

  // The page's canonical URL: where its router has moved to, or its route without the section. Null if neither.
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

  const value = Object.freeze({ progress, scrollDown, scrollBack, pressMore, keptText, markup });
  Object.defineProperty(window, "__orbweave", { value });
})();
