"""Finds the text that a page's markup or style hides.

A click may well show such text, and only a little CSS is read, so this is a guess. The text is still searched, at a
low weight.
"""

import re
from collections import Counter
from collections.abc import Iterator

from selectolax.lexbor import LexborNode as Node

from engine.extract.html.style import Style, colour, declarations, pixels, simple_rules
from engine.extract.html.tree import Tree, ancestors, attribute, size

_WHITE = (255, 255, 255)
_MAX_CANDIDATES = 2000
_MAX_RULES = 50


def cut_hidden_text(tree: Tree) -> list[Node]:
    """Cut the hidden elements out of the main text, and return them."""
    unstyled = not tree.every("style") and not any("stylesheet" in attribute(n, "rel") for n in tree.every("link"))
    styled = {node.mem_id: (node, style) for node, style in _styles(tree) if _may_hide(style)}
    hidden, total = [], size(tree.body) if styled else 0
    for node, rule in list(styled.values())[:_MAX_CANDIDATES]:
        style = rule | declarations(attribute(node, "style"))
        if node.mem_id in tree.cut_ids or not (_hides(node, style) or _blends_in(node, style, unstyled)):
            continue
        # A page that hides its whole content shows it once it has loaded, and a tab's panel is content too.
        if not node.css_matches("body, main, article, h1, [role=tabpanel]") and 0 < size(node) < total:
            hidden += tree.cut([node])
    return hidden


def _styles(tree: Tree) -> Iterator[tuple[Node, Style]]:
    """Each element that has a style of its own, from an attribute or from a simple rule in a <style> element."""
    for node in tree.every("font"):
        if shade := attribute(node, "color"):
            yield node, {"color": shade.lower()}
    for node in tree.having("hidden"):
        if attribute(node, "hidden").lower() != "until-found":
            yield node, {"display": "none"}
    for node in tree.having("style"):
        yield node, declarations(attribute(node, "style"))
    sheets = [node for node in tree.every("style") if attribute(node, "media").lower() in ("", "all", "screen")]
    sheet = "\n".join(node.text() for node in sheets).lower()
    rules = [(selector, style) for selector, style in simple_rules(sheet) if _may_hide(style)]
    # A name that is used in a second rule has a second state, such as `.tab.active`.
    uses = Counter(re.findall(r"[.#][\w-]+", sheet)) if rules else Counter()
    for selector, style in [rule for rule in rules if uses[rule[0]] == 1][:_MAX_RULES]:
        test = "class~" if selector[0] == "." else "id"
        for node in tree.body.css(f'[{test}="{selector[1:]}" i]'):
            yield node, style


def _may_hide(style: Style) -> bool:
    return "color" in style or _is_collapsed(style) or _is_off_screen(style) or _is_tiny(style)


def _hides(node: Node, style: Style) -> bool:
    # A container's children may set a font size of their own.
    return _is_collapsed(style) or _is_off_screen(style) or (_is_tiny(style) and not node.css_first("* [class]"))


def _is_collapsed(style: Style) -> bool:
    if style.get("display") == "none" or style.get("visibility") == "hidden":
        return True
    sides = (pixels(style.get(side, "")) for side in ("height", "width", "max-height"))
    return style.get("overflow") == "hidden" and any(side is not None and side <= 1 for side in sides)


def _is_off_screen(style: Style) -> bool:
    offsets = ("text-indent", "margin-left", *(("left", "top", "right") if "position" in style else ()))
    return any((pixels(style[name]) or 0) <= -999 for name in offsets if name in style)


def _is_tiny(style: Style) -> bool:
    height = pixels(style.get("font-size", ""))
    return height is not None and height <= 2


def _blends_in(node: Node, style: Style, unstyled: bool) -> bool:
    """Whether the text has the colour of its background. Only a page with no style sheet is known to be white."""
    if not (foreground := colour(style.get("color", ""))):
        return False
    background: tuple[int, ...] | None = _WHITE if unstyled else None
    for holder in (node, *ancestors(node)):
        own = style if holder is node else declarations(attribute(holder, "style"))
        written = [own.get(name) for name in ("background-image", "background-color", "background")]
        if value := next(filter(None, written), attribute(holder, "background") or attribute(holder, "bgcolor")):
            background = colour(value.lower())
            break
    return background is not None and all(abs(a - b) < 12 for a, b in zip(foreground, background, strict=True))
