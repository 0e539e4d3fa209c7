// Completion for the search box, as an ARIA combobox. Without this script the box is a plain form.
const input = document.querySelector(".search-box input");
const list = Object.assign(document.createElement("ul"), { id: "completions", role: "listbox", hidden: true });
list.ariaLabel = input.dataset.completions;
input.form.append(list);
Object.assign(input, { role: "combobox", ariaAutoComplete: "list", ariaExpanded: "false" });
input.setAttribute("aria-controls", list.id);

let typed = input.value;
let active = -1;
let pending;

function option(text, index) {
  const item = Object.assign(document.createElement("li"), { id: `completion-${index}`, role: "option" });
  const known = text.toLowerCase().startsWith(typed.toLowerCase()) ? typed.length : 0;
  item.append(text.slice(0, known), Object.assign(document.createElement("b"), { textContent: text.slice(known) }));
  return item;
}

function show(completions) {
  list.replaceChildren(...completions.map(option));
  list.hidden = completions.length === 0;
  input.ariaExpanded = String(!list.hidden);
  input.removeAttribute("aria-activedescendant");
  active = -1;
}

function close() {
  pending?.abort();
  show([]);
}

// The choice goes round the options and what was typed.
function move(step) {
  const options = [...list.children];
  active = ((active + 1 + step + options.length + 1) % (options.length + 1)) - 1;
  options.forEach((item, index) => (item.ariaSelected = String(index === active)));
  input.value = options[active]?.textContent ?? typed;
  input.setAttribute("aria-activedescendant", options[active]?.id ?? "");
}

input.addEventListener("input", async () => {
  typed = input.value;
  if (!typed.trim()) return close();
  pending?.abort();
  const { signal } = (pending = new AbortController());
  try {
    const search = new URLSearchParams(new FormData(input.form)); // with the filters that the form keeps
    const response = await fetch(new URL(`../api/complete?${search}`, import.meta.url), { signal });
    show(response.ok ? (await response.json())[1] : []);
  } catch {
    if (!signal.aborted) show([]);
  }
});

input.addEventListener("keydown", (event) => {
  // While an input method is composing, the arrows and Escape are its own.
  if (event.isComposing || list.hidden) return;
  if (event.key === "Escape") {
    input.value = typed;
    close();
  } else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
    move(event.key === "ArrowDown" ? 1 : -1);
  } else {
    return;
  }
  event.preventDefault();
});

// The back/forward cache restores the page as it was left, with the next query in the box over these results.
addEventListener("pageshow", (event) => {
  if (!event.persisted) return;
  input.form.reset();
  close();
});

input.addEventListener("blur", close);
list.addEventListener("mousedown", (event) => event.preventDefault()); // keeps the focus in the box
list.addEventListener("click", (event) => {
  input.value = event.target.closest("li")?.textContent ?? typed;
  input.form.requestSubmit();
});

document.addEventListener("keydown", (event) => {
  const shortcut = event.ctrlKey || event.metaKey ? event.key === "k" : event.key === "/" && event.target !== input;
  if (shortcut) {
    event.preventDefault();
    input.focus();
    input.select();
  }
});
