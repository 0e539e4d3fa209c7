"""Parses markup into the tree that a browser ends up showing, without running the page's scripts."""

import re
from collections.abc import Callable

from selectolax.lexbor import LexborHTMLParser
from selectolax.lexbor import LexborNode as Node

from engine.extract.html.elements import Elements
from engine.extract.strings import word_set
from engine.text.substrings import CaselessText

VOID_TAGS = word_set("area base basefont br col embed frame hr img input link meta param source track wbr")

_SELF_CLOSED = re.compile(r"""<([a-z][\w:-]*+)(?:[^<>"'/]++|"[^"<]*+"|'[^'<]*+'|/(?!>))*+/>""", re.IGNORECASE)
_SELF_CLOSED_TITLE = re.compile(r"<(title)\s*/>")
_SLASH_AT_END = re.compile("/>")
_SHADOW_ROOTS = "template[shadowrootmode], template[shadowroot]"
_STREAMED_ID = re.compile(r"(.*)S:([0-9a-f]+)")
_MAX_SHADOW_DEPTH = 20
_MAX_STREAMED_PARTS = 300
_MODEST_BYTES = 3 * 2**20
_MODEST_UNCLOSED_TAGS = 10_000


def is_modest(body: bytes) -> bool:
    """Whether a page is simple enough to parse during a web request.

    Parsing time grows with the square of the nesting.
    """
    return len(body) <= _MODEST_BYTES and body.count(b"<") - 2 * body.count(b"</") <= _MODEST_UNCLOSED_TAGS


def parse(markup: str, source: CaselessText, content_type: str = "") -> tuple[LexborHTMLParser, Elements]:
    # An HTML parser takes <title/> or <script/> for a start tag, and the rest of the page for its content.
    is_xhtml = "xml" in content_type or markup.startswith("<?xml")
    parser = LexborHTMLParser(_with_end_tags(markup) if is_xhtml else markup)
    elements = Elements(parser, source)
    if not is_xhtml and any("<" in title.text() for title in elements.by_tag.get("title", ())):
        elements = Elements(parser := LexborHTMLParser(_SELF_CLOSED_TITLE.sub(_with_end_tag, markup)), source)
    return parser, Elements(parser, source) if _complete(parser, elements, markup, source) else elements


def _complete(parser: LexborHTMLParser, elements: Elements, markup: str, source: CaselessText) -> bool:
    """Do to the tree what a browser or a common script would. Returns whether it may have changed."""
    has_templates = "template" in elements.by_tag
    steps: dict[Callable[[LexborHTMLParser], None], object] = {
        _open_shadow_roots: has_templates and "shadowroot" in source,
        _place_streamed_content: (has_templates or elements.by_attribute["hidden"])
        and ('S:0"' in markup or "$RC" in markup),
        _copy_inline_frames: (has_templates or "iframe" in elements.by_tag) and "srcdoc" in source,
        _decode_cloudflare_emails: "data-cfemail" in source,
        _remove_katex_glyphs: (has_templates or "math" in elements.by_tag) and "katex-mathml" in source,
    }
    for step, is_needed in steps.items():
        if is_needed:
            step(parser)
    return any(steps.values())


def _with_end_tags(markup: str) -> str:
    """Give each self-closed tag an end tag. They are found by their ends, since few of all tags are self-closed."""
    pieces: list[str] = []
    copied = searched = 0
    for slash in _SLASH_AT_END.finditer(markup):
        start, searched = markup.rfind("<", searched, slash.start()), slash.end()
        if start >= 0 and (tag := _SELF_CLOSED.match(markup, start)):
            pieces += markup[copied:start], _with_end_tag(tag)
            copied = tag.end()
    return "".join([*pieces, markup[copied:]])


def _with_end_tag(tag: re.Match[str]) -> str:
    return tag[0] if tag[1].lower() in VOID_TAGS else f"{tag[0][:-2]}></{tag[1]}>"


def _open_shadow_roots(parser: LexborHTMLParser, depth: int = 0) -> None:
    """Replace each declarative shadow root with its content, which the parser keeps out of the tree."""
    for template in parser.css(_SHADOW_ROOTS) if depth < _MAX_SHADOW_DEPTH else ():
        markup = (template.html or "").removeprefix("<template").removesuffix("</template>")
        content = LexborHTMLParser(f"<body><shadow-root{markup}")
        _open_shadow_roots(content, depth + 1)
        if shadow_root := content.css_first("shadow-root"):
            template.insert_before(shadow_root)
        template.decompose(recursive=False)


def _place_streamed_content(parser: LexborHTMLParser) -> None:
    """Move the content that React streams to where a browser would show it.

    React streams slow content last, as <div hidden id="S:0">, and a script moves it to <template id="B:0">.
    """
    for part in parser.css('[hidden][id*="S:"], [hidden] [id*="S:"]')[:_MAX_STREAMED_PARTS]:
        if not (name := _STREAMED_ID.fullmatch(part.id or "")):
            continue
        slots = {slot.id: slot for slot in parser.css("template[id]")}
        if slot := slots.get(f"{name[1]}B:{name[2]}"):
            _remove_fallback(slot)
        if slot := slot or slots.get(f"{name[1]}P:{name[2]}"):
            for child in part.iter(include_text=True):
                slot.insert_before(child)
            part.decompose(recursive=False)
        elif "hidden" in part.attrs:
            del part.attrs["hidden"]


def _remove_fallback(slot: Node) -> None:
    """Remove what React shows while it waits, such as "Loading…". It runs from the slot to the comment <!--/$-->."""
    fallback, depth, node = [], 1, slot.next
    while node and depth:
        if node.is_comment_node:
            comment = node.comment_content or ""
            depth += comment.startswith("$") - (comment == "/$")
        fallback.append(node)
        node = node.next
    if not depth:
        for node in fallback[:-1]:
            node.decompose(recursive=False)


def _copy_inline_frames(parser: LexborHTMLParser) -> None:
    """Put the text of each <iframe srcdoc> beside it. Its markup stays out, since its meta tags are not the page's."""
    for frame in parser.css("iframe[srcdoc]"):
        inner = LexborHTMLParser(frame.attrs.sget("srcdoc"))
        inner.strip_tags(["script", "style"])
        frame.insert_before(f" {inner.body.text(separator=' ')} " if inner.body else "")


def _decode_cloudflare_emails(parser: LexborHTMLParser) -> None:
    """Restore the email addresses that Cloudflare has encoded as hex digits: a key, then the XORed bytes."""
    for node in parser.css("[data-cfemail]"):
        if re.fullmatch(r"([0-9a-fA-F]{2}){2,}", digits := node.attrs.sget("data-cfemail")):
            key, *encoded = bytes.fromhex(digits)
            node.insert_before(bytes(byte ^ key for byte in encoded).decode(errors="replace"))
            node.decompose(recursive=False)


def _remove_katex_glyphs(parser: LexborHTMLParser) -> None:
    """KaTeX writes each formula twice: as MathML, and as positioned glyphs that are not in reading order."""
    for glyphs in parser.css(".katex-mathml + .katex-html"):
        glyphs.decompose(recursive=False)
