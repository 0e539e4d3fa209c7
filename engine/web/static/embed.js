// A search box for any page: <script src="https://search.example.org/embed.js" defer></script>
// It is one file with no build step. docs/box.md describes its attributes and CSS variables.
(() => {
  const script = document.currentScript;
  const server = new URL(".", script.src).href.replace(/(\/static)?\/$/, ""); // with the base path
  const mountSelector = script.dataset.mount ?? "";

  const PAGES = 6;
  const SECTIONS = 3;
  const RECENT_SEARCHES = 5;
  const SLOW_MS = 300; // then the old hits give way to "Searching…"
  const TIMEOUT_MS = 8000;
  const FINISHED_MS = 2000; // a query that stands this long is counted as a search

  const TEXTS = {
    en: { search: "Search", close: "Close", all: "See all results", none: "Nothing matches.", count: "Results: {}",
      corrected: "Showing results for “{}”", waiting: "Searching…", recent: "Recent searches", forget: "Clear recent searches",
      failed: "Results can't be shown here. Press Enter to open the search page.", keys: "↑↓ select · ↵ open · Esc close" },
    "zh-Hans": { search: "搜索", close: "关闭", all: "查看全部结果", none: "没有找到结果。", count: "{} 条结果",
      corrected: "以下是“{}”的结果", waiting: "正在搜索…", recent: "最近的搜索", forget: "清除最近的搜索",
      failed: "无法在此显示结果。按回车键打开搜索页。", keys: "↑↓ 选择 · ↵ 打开 · Esc 关闭" },
  };

  const ICONS = {
    search: "M4 11a7 7 0 1 0 14 0 7 7 0 1 0-14 0m12 5 5 5",
    page: "M6 3h8l5 5v13H6zm8 0v5h5",
    section: "M10 4 8 20m8-16-2 16M5 9h15M4 15h15",
    recent: "M3 12a9 9 0 1 0 18 0 9 9 0 1 0-18 0m9-5v5l3 2",
  };

  // The host page's rules reach only :host, where !important beats them. Sizes are in px, since rem is the host's.
  const STYLE = `
    :host { all: initial !important; display: ${mountSelector ? "block" : "contents"} !important; direction: ltr !important }
    :host::before, :host::after { display: none !important }
    @media print { :host { display: none !important } }
    .box {
      --accent: var(--orbweave-accent, light-dark(#4338b8, #aeb0ff));
      --card: var(--orbweave-background, light-dark(#fff, #1c1e25));
      --text: var(--orbweave-text, light-dark(#1c1d24, #e9eaf0));
      --quiet: var(--orbweave-muted, color-mix(in srgb, var(--text) 72%, var(--card)));
      --line: var(--orbweave-border, color-mix(in srgb, var(--text) 14%, var(--card)));
      --tint: var(--orbweave-selected, color-mix(in srgb, var(--accent) 11%, var(--card)));
      --radius: var(--orbweave-radius, 12px);
      color: var(--text); font-size: 15px; line-height: 1.4;
      font-family: var(--orbweave-font, Inter, system-ui, -apple-system, "Segoe UI", Roboto, sans-serif) }
    * { box-sizing: border-box }
    [hidden] { display: none !important }
    :focus-visible { outline: 2px solid var(--accent) }
    svg { flex: none; width: 18px; height: 18px; fill: none; stroke: var(--quiet); stroke-width: 1.75; stroke-linecap: round; stroke-linejoin: round }
    button { padding: 4px 9px; border: 1px solid var(--line); border-radius: 6px; background: var(--card);
      color: var(--quiet); font: inherit; font-size: 13px; white-space: nowrap; cursor: pointer }
    .opener { position: fixed; z-index: 9999; right: 16px; bottom: 16px; display: flex; align-items: center; gap: 8px;
      padding: 9px 16px 9px 12px; border-radius: 20px; box-shadow: 0 4px 16px #0002; color: var(--text); font-size: 14px }
    kbd { color: var(--quiet); font: inherit; font-size: 12px }

    dialog, .inline .panel { max-width: none; padding: 0; border: 1px solid var(--line); border-radius: var(--radius);
      background: var(--card); box-shadow: 0 16px 48px #0003; color: inherit; overflow: hidden }
    dialog { width: min(660px, 100vw - 20px); max-height: 80dvh; margin: 9dvh auto auto }
    dialog[open], .panel { display: flex; flex-direction: column; min-height: 0 }
    dialog::backdrop { background: #14151c80; backdrop-filter: blur(3px) }
    form { display: flex; flex: none; align-items: center; gap: 10px; margin: 0; padding: 0 14px 0 20px }
    input { flex: 1; width: 0; height: 56px; padding: 0; border: 0; background: none; color: inherit; font: inherit; font-size: 18px }
    input:focus-visible { outline: 0 }
    input::placeholder { color: var(--quiet) }
    dialog .panel { border-top: 1px solid var(--line) }
    .inline form { padding: 0 12px; border: 1px solid var(--quiet); border-radius: var(--radius); background: var(--card) }
    .inline form:focus-within { border-color: var(--accent); box-shadow: 0 0 0 1px var(--accent) }
    .inline input { height: 38px; font-size: 16px }
    .inline .panel { right: auto; bottom: auto; margin: 0 }
    .inline .panel:not(:popover-open) { display: none }

    p { margin: 0; padding: 10px 20px 6px; color: var(--quiet); font-size: 13px; overflow-wrap: anywhere }
    p:empty, .list:empty { padding: 0 }
    .list { padding: 0 8px 8px; overflow-y: auto; overscroll-behavior: contain }
    [role=group] + [role=group] { margin-top: 4px; padding-top: 4px; border-top: 1px solid var(--line) }
    [role=option] { display: flex; gap: 10px; padding: 7px 12px; border-radius: calc(var(--radius) * .7);
      color: inherit; text-decoration: none; cursor: pointer }
    [role=option] svg { margin-top: 2px }
    [role=option] span { flex: 1; min-width: 0 }
    [role=option] span > * { display: block; overflow: hidden; text-overflow: ellipsis; white-space: nowrap }
    [aria-selected=true] { outline: 1px solid transparent; background: var(--tint) }
    [aria-selected=true] svg { stroke: var(--accent) }
    .section { margin-left: 26px; font-size: 14px }
    b, data { font-weight: 600 }
    :is(.section, .recent) b { font-weight: 500 }
    small { color: var(--quiet); font-size: 13px; font-weight: 400 }
    .breadcrumb { font-size: 12px }
    mark { background: none; color: var(--accent); font-weight: 700 }
    .foot { display: flex; flex: none; align-items: center; padding: 10px 20px; color: var(--quiet); font-size: 13px }
    .list:not(:empty) + .foot { border-top: 1px solid var(--line) }
    .foot :is(a, button) { margin-left: auto; padding: 0; border: 0; color: var(--accent); text-decoration: underline }
    @media (max-width: 600px) { dialog { max-height: calc(100dvh - 20px); margin-top: 10px } kbd, .foot span { display: none } }`;

  // Settings. They are read at each use, so a page with client-side navigation may change them.

  function interfaceLanguage() {
    return /^zh/i.test(script.dataset.lang ?? document.documentElement.lang) ? "zh-Hans" : "en";
  }

  function text(name, value) {
    return TEXTS[interfaceLanguage()][name].replace("{}", () => value);
  }

  function scope() {
    const { site, language, version, folder } = script.dataset;
    const pageVersion = document.querySelector('meta[name="docsearch:version"], meta[name=version]')?.content.split(",")[0];
    const fields = [
      ["version", version === "page" ? pageVersion : version],
      ["folder", folder && new URL(folder, location.href).href],
      ...[...script.attributes].flatMap(({ name, value }) =>
        name.startsWith("data-field-") ? value.split("|").map((one) => [name.replace("data-field-", ""), one.trim()]) : []),
    ];
    return [
      ["hl", document.documentElement.lang], // chooses among a page's translations
      ["site", site],
      ["language", language === "page" ? document.documentElement.lang : language],
      ...fields.map(([name, value]) => ["filter", value && `${name}:${value}`]),
    ].filter(([, value]) => value);
  }

  // Every site generator marks its dark mode differently, but they all paint the page dark.
  function colorScheme() {
    const root = document.documentElement;
    const declared = [script.dataset.theme, root.dataset.theme, ...root.classList].find((one) => one === "light" || one === "dark");
    if (declared) return declared;
    for (let node = (mountSelector && host.parentElement) || document.querySelector("main") || document.body; node; node = node.parentElement) {
      // Mixing converts a colour of any notation to oklab(LIGHTNESS A B / OPACITY).
      const background = getComputedStyle(node).backgroundColor;
      colorProbe.style.color = `color-mix(in oklab, ${background}, ${background})`;
      const [lightness, , , opacity = 1] = getComputedStyle(colorProbe).color.slice("oklab(".length).split(/[ /]+/).map(parseFloat);
      if (opacity > 0.5) return lightness < 0.55 ? "dark" : "light";
    }
    return getComputedStyle(root).colorScheme.replace("normal", "light dark");
  }

  // The API.

  function address(path, parameters) {
    return `${server}${path}?${new URLSearchParams([...Object.entries(parameters), ...scope()])}`;
  }

  function request(url, options) {
    return fetch(url, { credentials: "omit", referrerPolicy: "no-referrer", ...options });
  }

  function report(url, method) {
    request(url, { method, keepalive: true }).catch(() => {});
  }

  async function fetchResults(q, signal) {
    const url = address("/api/search", { q, prefix: true, limit: PAGES, sections: SECTIONS, record: false });
    const response = await request(url, { signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]) });
    const results = await response.json();
    if (!response.ok) throw new Error(results.error);
    return results;
  }

  // Recent searches. A browser may refuse the page its storage, and then there are none.

  const recentKey = `orbweave-recent ${server}`;

  function recentSearches() {
    try {
      return JSON.parse(localStorage[recentKey]).map(String);
    } catch {
      return [];
    }
  }

  function saveRecentSearches(queries) {
    try {
      if (queries.length) localStorage[recentKey] = JSON.stringify([...new Set(queries)].slice(0, RECENT_SEARCHES));
      else localStorage.removeItem(recentKey);
    } catch {}
  }

  // Elements. Text from pages is only ever appended as text.

  function element(tag, properties = {}, ...children) {
    const node = Object.assign(document.createElement(tag), properties);
    node.append(...children);
    return node;
  }

  function icon(name) {
    const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
    svg.setAttribute("viewBox", "0 0 24 24");
    svg.ariaHidden = "true";
    path.setAttribute("d", ICONS[name]);
    svg.append(path);
    return svg;
  }

  // The API's spans count code points, and a string's own indexes don't.
  function marked(content, spans, from = 0) {
    const characters = [...content];
    const parts = from ? ["…"] : [];
    for (const [start, end] of spans) {
      parts.push(characters.slice(from, start).join(""), element("mark", {}, characters.slice(start, end).join("")));
      from = end;
    }
    return [...parts, characters.slice(from).join("")];
  }

  // Only one line shows. It starts at a word shortly before the first match, unless the heading has shown a match.
  function snippetLine({ snippet, highlights, heading_highlights }) {
    const firstMatch = heading_highlights?.length ? 0 : (highlights[0]?.[0] ?? 0);
    const earliest = Math.max(0, firstMatch - 20);
    const wordStart = [...snippet].indexOf(" ", earliest) + 1;
    const from = earliest && wordStart && wordStart <= firstMatch ? wordStart : earliest;
    return element("small", { dir: "auto" }, ...marked(snippet, highlights, from));
  }

  function breadcrumb(hit) {
    const { host, pathname } = new URL(hit.url);
    const folders = pathname.split("/").filter(Boolean).slice(0, -1).map(decoded);
    const steps = hit.fields.breadcrumb?.filter((step) => step !== hit.title);
    return (steps?.length ? steps : [host === location.host ? hit.site : host, ...folders]).join(" › ");
  }

  function decoded(folder) {
    try {
      return decodeURIComponent(folder);
    } catch {
      return folder; // its escapes are not UTF-8
    }
  }

  function priceLabel({ price, currency }) {
    const format = /^[A-Z]{3}$/.test(currency) ? { style: "currency", currency } : {};
    return typeof price === "number" ? element("data", { value: price }, price.toLocaleString(undefined, format)) : "";
  }

  function option(kind, properties, ...lines) {
    const row = element("a", { role: "option", className: kind, tabIndex: -1, ...properties }, icon(kind), element("span", {}, ...lines));
    row.onpointermove = () => select(row);
    return row;
  }

  function sectionOption(section, hit, onclick) {
    const heading = section.headings.at(-1) ?? hit.title;
    const outer = section.headings.slice(0, -1).filter((one) => !hit.title.startsWith(one)).slice(-1);
    const title = element("b", { dir: "auto" }, ...marked(heading, section.heading_highlights), ...outer.map((one) => element("small", {}, ` · ${one}`)));
    return option("section", { href: section.url, onclick }, title, snippetLine(section));
  }

  function hitGroup(hit, index) {
    const onclick = (event) => openHit(event, hit, index + 1);
    const page = option("page", { href: hit.url, onclick },
      element("b", { dir: "auto" }, ...marked(hit.title, hit.title_highlights)),
      element("small", { className: "breadcrumb", dir: "auto" }, breadcrumb(hit)),
      hit.section_url ? "" : snippetLine(hit)); // a snippet from a section is shown with that section
    page.append(priceLabel(hit.fields));
    const sections = hit.sections.map((section) => sectionOption(section, hit, onclick));
    return element("div", { role: "group", ariaLabel: hit.title, lang: hit.language ?? "" }, page, ...sections);
  }

  function recentOption(query) {
    return option("recent", { onclick: () => repeatSearch(query) }, element("b", { dir: "auto" }, query));
  }

  const input = element("input", { role: "combobox", ariaAutoComplete: "list", maxLength: 500, dir: "auto",
    autocomplete: "off", autocapitalize: "off", spellcheck: false, enterKeyHint: "go" });
  const closeButton = element("button", { type: "button", hidden: !!mountSelector, onclick: close });
  const form = element("form", { role: "search", onsubmit: submit }, icon("search"), input, closeButton);
  const status = element("p", { role: "status" });
  const list = element("div", { id: "list", className: "list", role: "listbox" });
  const keysHint = element("span");
  const allLink = element("a", { onclick: () => (finishSearch(false), rememberSearch()) });
  const forgetButton = element("button", { type: "button", onclick: () => (saveRecentSearches([]), repeatSearch("")) });
  const foot = element("div", { className: "foot" }, keysHint, allLink, forgetButton);
  const panel = element("div", { className: "panel" }, status, list, foot);
  const dialog = mountSelector ? null : element("dialog", {}, form, panel);
  const openerLabel = element("span");
  const shortcut = element("kbd", { ariaHidden: "true" }, /Mac/.test(navigator.platform) ? "⌘ K" : "Ctrl K");
  const opener = element("button", { className: "opener", onclick: open }, icon("search"), openerLabel, shortcut);
  const colorProbe = element("i", { hidden: true });
  const box = element("div", { className: dialog ? "box" : "box inline" }, ...(dialog ? [dialog, opener] : [form, panel]), colorProbe);
  const host = element("orbweave-search");

  // Searching.

  let selected; // the option that Enter opens
  let pending; // the AbortController of the newest search
  let answered; // a promise that this search is shown
  let shownQuery = ""; // what the hits are for, with its last word completed
  let uncounted; // the timer that will count it

  function options() {
    return [...list.querySelectorAll("[role=option]")];
  }

  function select(row) {
    selected = row;
    for (const one of options()) one.ariaSelected = String(one === row);
    input.setAttribute("aria-activedescendant", row?.id ?? "");
  }

  function moveSelection(step) {
    const rows = options();
    select(rows.at((selected ? rows.indexOf(selected) + step : Math.min(step, 0)) % rows.length));
    selected?.scrollIntoView({ block: "nearest" });
  }

  function show(message, rows = []) {
    status.textContent = message;
    list.replaceChildren(...rows);
    list.scrollTop = 0;
    options().forEach((row, index) => (row.id = `option-${index}`));
    allLink.hidden = !input.value.trim();
    forgetButton.hidden = !allLink.hidden || !rows.length;
    panel.hidden = allLink.hidden && !rows.length;
    input.ariaExpanded = String(rows.length > 0);
    select();
  }

  function showResults(results) {
    shownQuery = results.corrected ? results.suggestion : results.query;
    allLink.href = address("/", { q: shownQuery });
    const count = results.total ? text("count", results.total.toLocaleString()) : text("none");
    show(results.corrected ? text("corrected", shownQuery) : count, results.hits.map(hitGroup));
    // Enter opens the best match, which may be a section of the first page.
    const [best] = results.hits;
    select(options()[best?.section_url && best.sections.length ? 1 : 0]);
    uncounted = setTimeout(finishSearch, FINISHED_MS);
  }

  async function search() {
    pending?.abort();
    finishSearch(false);
    shownQuery = input.value;
    const { signal } = (pending = new AbortController());
    if (!input.value.trim()) {
      const rows = recentSearches().map(recentOption);
      return show(rows.length ? text("recent") : "", rows);
    }
    allLink.href = address("/", { q: input.value });
    const slow = setTimeout(() => show(text("waiting")), SLOW_MS);
    try {
      showResults(await fetchResults(input.value, signal));
    } catch (error) {
      if (signal.aborted) return;
      console.warn("Orbweave:", error.message);
      show(text("failed"));
      select(allLink);
    } finally {
      clearTimeout(slow);
    }
  }

  function repeatSearch(query) {
    input.value = query;
    input.focus();
    answered = search();
  }

  // The console counts a query once it is finished, and not at each key.
  function finishSearch(counted = true) {
    if (uncounted && counted) report(address("/api/search", { q: shownQuery, limit: 1 }), "GET");
    uncounted = clearTimeout(uncounted);
  }

  function rememberSearch() {
    saveRecentSearches([shownQuery.trim(), ...recentSearches()]);
  }

  function openHit(event, hit, position) {
    finishSearch();
    rememberSearch();
    report(`${server}/api/click?${new URLSearchParams({ id: hit.id, position, q: shownQuery })}`, "POST");
    if (!(event.ctrlKey || event.metaKey || event.shiftKey)) close();
  }

  async function submit(event) {
    event.preventDefault();
    const { signal } = pending;
    await answered;
    if (!signal.aborted) selected?.click();
  }

  // Opening and closing.

  function isOpen() {
    return dialog ? dialog.open : panel.matches(":popover-open");
  }

  function open() {
    followLooks();
    if (!isOpen()) {
      if (dialog) dialog.showModal();
      else showPanel();
      answered = search();
    }
    if (box.getRootNode().activeElement !== input || dialog) input.select();
    input.focus();
  }

  function close() {
    pending?.abort();
    input.ariaExpanded = "false";
    if (dialog) dialog.close();
    else if (isOpen()) panel.hidePopover();
  }

  // The inline panel is a popover, so no sidebar of the host can clip or cover it.
  function showPanel() {
    const { left, bottom, width } = form.getBoundingClientRect();
    const room = document.documentElement.clientWidth - 16;
    const panelWidth = Math.min(Math.max(width, 520), room);
    Object.assign(panel.style, { top: `${bottom + 6}px`, left: `${Math.max(8, Math.min(left, room + 8 - panelWidth))}px`,
      width: `${panelWidth}px`, maxHeight: `${Math.max(innerHeight - bottom - 16, 200)}px` });
    panel.togglePopover(true);
  }

  function onKey(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing || !(step || event.key === "Escape")) return;
    event.preventDefault();
    if (!step) return close();
    if (!isOpen()) return open();
    input.focus();
    moveSelection(step);
  }

  // Living in the host page.

  function followLooks() {
    box.style.colorScheme = colorScheme();
    box.lang = interfaceLanguage();
    input.placeholder = input.ariaLabel = list.ariaLabel = openerLabel.textContent = text("search");
    if (dialog) dialog.ariaLabel = text("search");
    closeButton.textContent = text("close");
    keysHint.textContent = text("keys");
    allLink.textContent = text("all");
    forgetButton.textContent = text("forget");
  }

  const looksObserver = new MutationObserver(followLooks);
  const pageObserver = new MutationObserver(attach);
  let observedBody;

  // Client-side navigation may replace any element, even the body, so this runs after each change of the page.
  function attach() {
    const parent = mountSelector ? document.querySelector(mountSelector) : document.documentElement;
    opener.hidden = !!document.querySelector("[data-orbweave]");
    if (!parent || !document.body || (host.parentNode === parent && document.body === observedBody)) return;
    close();
    parent.append(host);
    looksObserver.disconnect();
    observedBody = document.body;
    for (const node of [script, document.documentElement, observedBody]) looksObserver.observe(node, { attributes: true });
    followLooks();
  }

  function listen(signal) {
    const on = (target, types, listener, capture = false) =>
      types.split(" ").forEach((type) => target.addEventListener(type, listener, { capture, signal }));
    const isInside = (event) => event.composedPath().includes(dialog ?? box);

    // Typing is handled at the window, on its way down, so that the host's own shortcuts never hear it.
    const heldKeys = new Set(); // a key that closed the box is released outside it
    on(window, "keydown keypress keyup beforeinput input copy cut paste", (event) => {
      const isKeyDown = event.type === "keydown";
      const isShortcut = isKeyDown && (event.ctrlKey || event.metaKey) && !event.shiftKey && event.key?.toLowerCase() === "k"
        && host.isConnected && (dialog || host.checkVisibility());
      const isReleased = event.type === "keyup" && heldKeys.delete(event.code);
      if (!(isShortcut || isReleased || isInside(event))) return;
      event.stopImmediatePropagation();
      if (isKeyDown) heldKeys.add(event.code);
      if (isShortcut) (event.preventDefault(), open());
      else if (isKeyDown) onKey(event);
      else if (event.type === "input") isOpen() ? (answered = search()) : open();
    }, true);
    on(box, "click mousedown mouseup pointerdown pointerup focusin focusout", (event) => event.stopPropagation());
    on(list, "mousedown", (event) => event.preventDefault()); // keeps the focus in the input
    on(document, "click", (event) => {
      if (!event.composedPath().some((node) => node.matches?.("[data-orbweave]"))) return;
      event.preventDefault();
      open();
    }, true);

    if (dialog) {
      // A drag that selects the query may end on the backdrop, and is then a click on it too.
      let pressed;
      on(dialog, "pointerdown", (event) => (pressed = event.target));
      on(dialog, "click", (event) => event.target === dialog && pressed === dialog && close());
    } else {
      on(input, "focus click", open);
      on(foot, "mousedown", (event) => event.preventDefault());
      on(box, "focusout", (event) => box.contains(event.relatedTarget) || close());
      on(window, "scroll resize", () => isOpen() && showPanel(), true);
    }
    on(window, "popstate pagehide", close);
    on(matchMedia("(prefers-color-scheme: dark)"), "change", followLooks);
    on(document, "transitionend", (event) => event.propertyName === "background-color" && followLooks());
  }

  function install() {
    const sheet = new CSSStyleSheet(); // unlike a <style>, this passes the host's content security policy
    sheet.replaceSync(STYLE);
    const root = host.attachShadow({ mode: "open" });
    root.adoptedStyleSheets = [sheet];
    root.append(box);
    input.setAttribute("aria-controls", list.id);
    input.ariaExpanded = "false";
    if (!dialog) panel.popover = "manual";

    // Some routers run the script again on each page. The new box then takes the place of the old one.
    const installed = `orbweave:installed ${mountSelector}`;
    const listeners = new AbortController();
    document.dispatchEvent(new Event(installed));
    document.addEventListener(installed, () => {
      listeners.abort();
      pageObserver.disconnect();
      looksObserver.disconnect();
      host.remove();
    }, { once: true });

    listen(listeners.signal);
    pageObserver.observe(document, { childList: true, subtree: true });
    attach();
  }

  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", install);
  else install();
})();
