"""Finds text that no reader can see or unfold. Whatever a click or a script might show is ordinary text."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from selectolax.lexbor import LexborNode as Node

from engine.extract.html.style import Style, colour, declarations, pixels, simple_rules
from engine.extract.html.tree import HEADINGS, Tree, ancestors, attribute, size
from engine.extract.strings import squeeze

_FOLDING_NAME = re.compile(
    r"accordion|answer|carousel|collaps|details|dialog|dropdown|expand|faq|fold|menu|modal|more|panel|popup|slide"
    r"|spoiler|\btabs?\b|toggle|tooltip",
    re.IGNORECASE,
)
_FOR_SCREEN_READERS = re.compile(r"sr-only|screen-?reader|visually-?hidden|skip", re.IGNORECASE)
_FOR_SCREEN_READERS_TAGS = ("caption", "label", "legend", "th")
_HANDLERS = "[onclick], [onmouseover], [onload], [onchange]"
_UNFOLDING_RULE = re.compile(r":(hover|checked|target|focus)[^{}]{0,200}\{[^{}]{0,500}(display|visibility|opacity)")
_PAINTING_RULE = re.compile(r"background(?![\w-]*: *(#fff|white))|color-scheme:[ \w]{0,20}dark")
_WHITE = (255, 255, 255)
_MAX_CANDIDATES = 2000


def cut_hidden_text(tree: Tree) -> str:
    """Cut it from the page, and return it."""
    page = _Page(tree)
    texts = []
    for node, style in page.suspects()[:_MAX_CANDIDATES]:
        if node.mem_id in tree.cut_ids or not page.hides(node, style):
            continue
        # A page that hides all of its content shows it once it has loaded.
        if not node.css_matches("body, main, article, h1") and size(node):
            texts.append(squeeze(node.text()))
            tree.cut([node])
    return "\n".join(texts)


class _Page:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        sheets = [node for node in tree.every("style") if attribute(node, "media").lower() in ("", "all", "screen")]
        self._sheet = "\n".join(node.text() for node in sheets).lower()

    def suspects(self) -> list[tuple[Node, Style]]:
        """The elements whose own style might hide them, with that style."""
        found = {node.mem_id: (node, style) for node, style in self._styles() if _is_suspect(style)}
        # An inline style overrides a rule.
        return [(node, style | declarations(attribute(node, "style"))) for node, style in found.values()]

    def _styles(self) -> Iterator[tuple[Node, Style]]:
        for node in self._tree.every("font"):
            if shade := attribute(node, "color"):
                yield node, {"color": shade.lower()}
        if not self._scripted:
            for node in self._tree.having("hidden"):
                if attribute(node, "hidden").lower() != "until-found":
                    yield node, {"display": "none"}
        for node in self._tree.having("style"):
            yield node, declarations(attribute(node, "style"))
        rules = [(selector, style) for selector, style in simple_rules(self._sheet) if _is_suspect(style)]
        # A name that stands in a second rule has a second state, such as `.tab.active`.
        uses = Counter(re.findall(r"[.#][\w-]+", self._sheet)) if rules else Counter()
        for selector, style in [rule for rule in rules if uses[rule[0]] == 1][:50]:
            test = "class~" if selector[0] == "." else "id"
            for node in self._tree.body.css(f'[{test}="{selector[1:]}" i]'):
                yield node, style

    def hides(self, node: Node, style: Style) -> bool:
        if node.tag in _FOR_SCREEN_READERS_TAGS:
            return False
        if _is_collapsed(style):
            return not self._may_unfold(node, style)
        if _is_off_screen(style):
            return not (_FOR_SCREEN_READERS.search(_names(node)) or _FOLDING_NAME.search(_names(node)))
        # Descendants may set a size or a colour of their own.
        if _is_tiny(style) and self._links_a_sheet and not squeeze(node.text(deep=False)):
            return False
        if _is_tiny(style) or self._blends_in(node, style):
            return not any(
                inner.tag == "a" or "class" in inner.attrs or "style" in inner.attrs or "color" in inner.attrs
                for inner in node.css("*")[1:]
            )
        return False

    def _may_unfold(self, node: Node, style: Style) -> bool:
        if any(name == "role" or name.startswith(("aria-labelledby", "aria-expanded")) for name in node.attrs):
            return True
        if _FOLDING_NAME.search(_names(node)) or node.id in self._targets or self._unfolds_by_style:
            return True
        if not self._scripted:
            return _follows_button(node)
        # Scripts fade in what is transparent, and find the rest by a name or from the control before it.
        named = any(name in ("id", "class") or name.startswith(("data-", "x-", "v-", "ng-")) for name in node.attrs)
        return named or "opacity" in style or _follows_control(node)

    def _blends_in(self, node: Node, style: Style) -> bool:
        if style.get("color") == "transparent":
            return not any(name.endswith("background-clip") for name in style)
        ink = colour(style.get("color", ""))
        paper = self._background(node, style) if ink else None
        return bool(ink and paper and all(abs(a - b) < 12 for a, b in zip(ink, paper, strict=True)))

    def _background(self, node: Node, style: Style) -> tuple[int, ...] | None:
        """None where a style sheet or an image might have the last word."""
        for holder in (node, *ancestors(node)):
            own = style if holder is node else declarations(attribute(holder, "style"))
            if "background-image" in own or "background" in holder.attrs or "position" in own:
                return None
            if written := own.get("background-color") or own.get("background") or attribute(holder, "bgcolor"):
                return colour(written.lower())
            if self._painted_elsewhere and holder is not node:
                return None
            # A script may bring the rules for a class.
            if "class" in holder.attrs and self._scripted:
                return None
        return _WHITE

    @cached_property
    def _painted_elsewhere(self) -> bool:
        dark = self._tree.root.css_matches('meta[name="color-scheme" i][content*="dark" i]')
        return dark or self._links_a_sheet or bool(_PAINTING_RULE.search(self._sheet))

    @cached_property
    def _links_a_sheet(self) -> bool:
        linked = any("stylesheet" in attribute(node, "rel").lower() for node in self._tree.every("link"))
        return linked or "@import" in self._sheet

    @cached_property
    def _unfolds_by_style(self) -> bool:
        return bool(_UNFOLDING_RULE.search(self._sheet))

    @cached_property
    def _scripted(self) -> bool:
        return bool(self._tree.programs) or self._tree.root.css_matches(_HANDLERS)

    @cached_property
    def _targets(self) -> set[str]:
        """The ids that links and controls point to."""
        pointers = ("href", "aria-controls", "data-target", "data-bs-target", "popovertarget")
        controls = self._tree.root.css('[href^="#"], ' + ", ".join(f"[{name}]" for name in pointers[1:]))
        return {word.lstrip("#") for node in controls for name in pointers for word in attribute(node, name).split()}


def _names(node: Node) -> str:
    return f"{attribute(node, 'class')} {attribute(node, 'id')}"


def _element_before(node: Node) -> Node | None:
    before = node.prev
    while before and not before.is_element_node:
        before = before.prev
    return before


def _follows_button(node: Node) -> bool:
    before = _element_before(node)
    return bool(before and before.tag != "form" and before.css_matches("button, [aria-expanded], [role=button]"))


def _follows_control(node: Node) -> bool:
    before = _element_before(node)
    if node.parent and (_FOLDING_NAME.search(_names(node.parent)) or "onclick" in node.parent.attrs):
        return True
    return bool(before and (before.tag in (*HEADINGS[1:], "a", "dt") or before.css_matches(f"button, {_HANDLERS}")))


def _is_suspect(style: Style) -> bool:
    return "color" in style or _is_collapsed(style) or _is_off_screen(style) or _is_tiny(style)


def _is_collapsed(style: Style) -> bool:
    if style.get("display") == "none" or style.get("visibility") == "hidden" or style.get("opacity") in ("0", "0.0"):
        return True
    sides = (pixels(style.get(side, "")) for side in ("height", "width", "max-height"))
    return style.get("overflow") == "hidden" and any(side is not None and side <= 1 for side in sides)


def _is_off_screen(style: Style) -> bool:
    offsets = ("text-indent", "margin-left", *(("left", "top", "right") if "position" in style else ()))
    return any((pixels(style[name]) or 0) <= -999 for name in offsets if name in style)


def _is_tiny(style: Style) -> bool:
    height = pixels(style.get("font-size", ""))
    return height is not None and height <= 2
