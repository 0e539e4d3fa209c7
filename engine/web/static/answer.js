// Loads the answer to a question. Its text is only ever set as text, and it links to nothing but its sources.
const box = document.querySelector(".answer");
const FENCED = /^(`{3,})[^`\n]*\n([^]*?)\n\1$/m;

function element(tag, children, properties = {}) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function paragraph(text, cited) {
  const parts = text.split(cited.length ? /(`[^`\n]+`|(?<!\w)\[\d+\])/ : /(`[^`\n]+`)/).map((part, at) => {
    if (at % 2 === 0) return part;
    if (part.startsWith("`")) return element("code", [part.slice(1, -1)]);
    const source = cited[part.slice(1, -1) - 1];
    return source ? element("a", [part], { href: source.url, title: source.quote }) : part;
  });
  return element("p", parts, { dir: "auto" });
}

function* blocks(text, cited) {
  // Each code block adds two entries between the stretches of prose: its fence, and its code.
  for (const [at, part] of text.split(FENCED).entries()) {
    if (at % 3 === 2) yield element("pre", [element("code", [part])]);
    if (at % 3 === 0) yield* part.trim().split(/\n{2,}/).filter(Boolean).map((prose) => paragraph(prose, cited));
  }
}

function show(event) {
  const { answer, sources, generated } = JSON.parse(event.data);
  box.hidden = answer === null;
  if (box.hidden) return;
  const title = box.querySelector("h2");
  title.textContent = generated ? title.dataset.generated : title.dataset.quoted;
  box.setAttribute("aria-busy", event.type === "draft");
  box.querySelector(".answer-text").replaceChildren(...blocks(answer, generated ? sources : []));
  box.querySelector(".answer-sources").replaceChildren(
    ...sources.map(({ url, title }) =>
      element("li", [element("a", [title], { href: url }), element("span", [url.replace(/^https?:\/\//, "")])]),
    ),
  );
}

// Left open, the browser would connect again and ask the model a second time.
const events = new EventSource(box.dataset.source);
events.addEventListener("draft", show);
events.addEventListener("answer", (event) => {
  events.close();
  show(event);
});
events.addEventListener("error", () => {
  events.close();
  box.hidden = true;
});
