// A Ctrl-K search box for any page: <script src="https://search.example.org/embed.js" defer></script>
(() => {
  const script = document.currentScript;
  const server = new URL(".", script.src).href.replace(/(\/static)?\/$/, ""); // with the base path
  const chinese = (script.dataset.lang ?? document.documentElement.lang).toLowerCase().startsWith("zh");
  const words = chinese
    ? { search: "搜索", close: "关闭", all: "查看全部结果", none: "没有找到结果。", count: "{} 条结果",
        corrected: "以下是“{}”的结果", failed: "无法在此显示结果。按回车键打开搜索页。", keys: "↑↓ 选择 · ↵ 打开" }
    : { search: "Search", close: "Close", all: "See all results", none: "Nothing matches.", count: "Results: {}",
        corrected: "Showing results for “{}”", failed: "Results can't be shown here. Press Enter to open the search page.",
        keys: "↑↓ select · ↵ open" };
  const SETTLED_MS = 2000;

  const STYLE = `
    :host { all: initial; color-scheme: ${{ light: "light", dark: "dark" }[script.dataset.theme] ?? "light dark"};
      --card: light-dark(#fff, #1c1e25); --line: light-dark(#e4e4e9, #2f323c); --text: light-dark(#1c1d24, #e9eaf0);
      --quiet: light-dark(#5c5f6e, #a6aaba); --accent: light-dark(#4338b8, #aeb0ff); --tint: light-dark(#eeedfc, #282a48);
      font: 15px/1.45 Inter, system-ui, -apple-system, "Segoe UI", Roboto, sans-serif }
    * { box-sizing: border-box }
    button { padding: 4px 9px; border: 1px solid var(--line); border-radius: 6px; background: var(--card);
      color: var(--quiet); font: inherit; font-size: 13px; white-space: nowrap; cursor: pointer }
    .opener { position: fixed; z-index: 9999; right: 16px; bottom: 16px; padding: 9px 16px; border-radius: 20px;
      box-shadow: 0 4px 16px #0002; color: var(--text); font-size: 14px }
    kbd { margin-left: 10px; color: var(--quiet); font: inherit; font-size: 12px }
    dialog { width: min(640px, 100vw - 20px); max-width: none; max-height: 80dvh; margin: 10dvh auto auto; padding: 0;
      border: 1px solid var(--line); border-radius: 14px; background: var(--card); box-shadow: 0 24px 64px #0004; color: var(--text) }
    dialog[open] { display: flex; flex-direction: column }
    dialog::backdrop { background: #14151c80; backdrop-filter: blur(3px) }
    form { display: flex; align-items: center; margin: 0; padding: 0 14px 0 20px; border-bottom: 1px solid var(--line) }
    input { flex: 1; min-width: 0; height: 56px; border: 0; outline: 0; background: none; color: inherit; font: inherit; font-size: 18px }
    input::placeholder { color: var(--quiet) }
    p { margin: 0; padding: 10px 20px; color: var(--quiet); font-size: 13px }
    p:empty, .hits:empty { padding: 0 }
    .hits { padding: 0 8px 8px; overflow-y: auto }
    .hits a { display: block; padding: 9px 12px; border-radius: 9px; color: inherit; text-decoration: none }
    .hits a > * { display: block; overflow: hidden; text-overflow: ellipsis; white-space: nowrap }
    .hits [aria-selected=true] { outline: 1px solid transparent; background: var(--tint) }
    b { font-weight: 550 }
    small { color: var(--quiet); font-size: 13px }
    mark { background: none; color: var(--accent); font-weight: 650 }
    .foot { display: flex; justify-content: space-between; padding: 10px 20px; color: var(--quiet); font-size: 13px }
    .hits:not(:empty) + .foot { border-top: 1px solid var(--line) }
    .foot a { margin-left: auto; color: var(--accent) }
    @media (max-width: 600px) { dialog { margin-top: 10px } kbd, .foot span { display: none } }`;

  function element(tag, properties = {}, ...children) {
    const node = Object.assign(document.createElement(tag), properties);
    node.append(...children);
    return node;
  }

  // Spans count code points, and a string's own indexes don't.
  function marked(text, spans, from = 0) {
    const characters = [...text];
    const parts = from ? ["…"] : [];
    for (const [start, end] of spans) {
      parts.push(characters.slice(from, start).join(""), element("mark", {}, characters.slice(start, end).join("")));
      from = end;
    }
    return [...parts, characters.slice(from).join("")];
  }

  const input = element("input", { role: "combobox", ariaLabel: words.search, ariaExpanded: "false",
    ariaAutoComplete: "list", placeholder: words.search, maxLength: 500, autocomplete: "off", spellcheck: false });
  const closer = element("button", { type: "button", onclick: () => dialog.close() }, words.close);
  const form = element("form", { role: "search" }, input, closer);
  const status = element("p", { role: "status" });
  const list = element("div", { id: "hits", className: "hits", role: "listbox", ariaLabel: words.search });
  const all = element("a", { href: server }, words.all);
  const foot = element("div", { className: "foot" }, element("span", {}, words.keys), all);
  const dialog = element("dialog", { ariaLabel: words.search }, form, status, list, foot);
  input.setAttribute("aria-controls", list.id);

  let active = 0;
  let pending, settling, answered;

  function address(path, more = {}) {
    const site = script.dataset.site ? { site: script.dataset.site } : {};
    return `${server}${path}?${new URLSearchParams({ q: input.value, ...site, ...more })}`;
  }

  function ask(path, parameters, options) {
    return fetch(address(path, parameters), { credentials: "omit", ...options });
  }

  // A query is counted once it is finished, and not at each key.
  function record() {
    if (settling) ask("/api/search", { limit: 1 }, { keepalive: true }).catch(() => {});
    settling = clearTimeout(settling);
  }

  function option(hit, index) {
    const title = element("b", {}, ...marked(hit.title, hit.title_highlights));
    const lead = Math.max(0, (hit.highlights[0]?.[0] ?? 0) - 20); // one line shows, so it starts near the match
    const snippet = element("small", {}, ...marked(hit.snippet || hit.url, hit.highlights, lead));
    const link = element("a", { id: `hit-${index}`, role: "option", href: hit.section_url ?? hit.url }, title, snippet);
    link.onpointermove = link.onfocus = () => select(index);
    link.onclick = () => {
      record();
      ask("/api/click", { id: hit.id, position: index + 1 }, { method: "POST", keepalive: true }).catch(() => {});
      dialog.close();
    };
    return link;
  }

  function select(index) {
    const options = [...list.children];
    active = options.length && (index + options.length) % options.length;
    options.forEach((link, position) => (link.ariaSelected = String(position === active)));
    input.setAttribute("aria-activedescendant", options[active]?.id ?? "");
    options[active]?.scrollIntoView({ block: "nearest" });
  }

  function show(hits, message, value) {
    list.replaceChildren(...hits.map(option));
    status.textContent = message.replace("{}", () => value);
    input.ariaExpanded = String(hits.length > 0);
    select(0);
  }

  // A word that matches nothing is more often half typed than misspelt, so its completion comes first.
  async function find(signal) {
    const read = async (path, more) => (await ask(path, { limit: 8, record: false, ...more }, { signal })).json();
    const results = await read("/api/search");
    if (results.total && !results.corrected) return results;
    const [, [completion]] = await read("/api/complete");
    const completed = completion && (await read("/api/search", { q: completion }));
    return completed?.total ? completed : results;
  }

  async function search() {
    pending?.abort();
    settling = clearTimeout(settling);
    all.href = address("/");
    if (!input.value.trim()) return show([], "");
    const { signal } = (pending = new AbortController());
    try {
      const results = await find(signal);
      const searched = results.corrected ? results.suggestion : results.query;
      all.href = address("/", { q: searched });
      if (searched !== input.value) show(results.hits, words.corrected, searched);
      else show(results.hits, results.total ? words.count : words.none, results.total.toLocaleString());
      settling = setTimeout(record, SETTLED_MS);
    } catch {
      if (!signal.aborted) show([], words.failed);
    }
  }

  function open() {
    if (!dialog.open) dialog.showModal();
    input.select();
  }

  input.oninput = () => (answered = search());
  form.onsubmit = async (event) => {
    event.preventDefault();
    await answered;
    (list.children[active] ?? all).click();
  };
  dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
  dialog.onkeydown = (event) => {
    event.stopPropagation(); // the page's own shortcuts must not fire while someone types here
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || event.isComposing) return;
    event.preventDefault();
    input.focus();
    select(active + step);
  };

  function install() {
    const host = element("orbweave-search", { lang: chinese ? "zh-Hans" : "en" });
    const root = host.attachShadow({ mode: "open" });
    const sheet = new CSSStyleSheet(); // unlike a <style>, this passes the page's content security policy
    sheet.replaceSync(STYLE);
    root.adoptedStyleSheets = [sheet];
    root.append(dialog);
    if (!document.querySelector("[data-orbweave]")) {
      const keys = element("kbd", { ariaHidden: "true" }, /Mac/.test(navigator.platform) ? "⌘ K" : "Ctrl K");
      root.append(element("button", { className: "opener", onclick: open }, words.search, keys));
    }
    document.body.append(host);
    const openOn = (wanted) => (event) => wanted(event) && (event.preventDefault(), open());
    document.addEventListener("click", openOn((event) => event.target.closest?.("[data-orbweave]")));
    addEventListener("keydown", openOn((event) => (event.ctrlKey || event.metaKey) && event.key === "k"), true);
  }

  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", install);
  else install();
})();
