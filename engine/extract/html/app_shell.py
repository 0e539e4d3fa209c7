"""Recognises pages that don't hold their content: the empty shell of a JavaScript app, or a sign-in form."""

import re

from selectolax.lexbor import LexborNode as Node

from engine.extract.html.tree import Tree, ancestors, attribute
from engine.extract.strings import squeeze

_ASKS_FOR_SCRIPTS = re.compile(r"javascript|\bjs\b", re.IGNORECASE)
_LOADING = re.compile(
    r"\W*(loading( \w+)?|please wait|(正在)?(加载|載入|加載)中?\W*(请稍[候后])?|読み込み中)\W*", re.IGNORECASE
)
_PLACEHOLDER = re.compile(
    rf"\W*|{_LOADING.pattern}|.*(enable|requires?|needs?|without|turn on|启用|开启|啟用).*javascript.*", re.IGNORECASE
)
_APP = re.compile(r"_*(root|app|application|mount|next|nuxt|gatsby|svelte)|.*[-_](app|root)")  # an id or a tag
_MOUNT_ID = re.compile(rf"{_APP.pattern}|_*(main|content|view|outlet)")
_SPLASH_CLASS = re.compile(r"(?<![a-z])((pre)?load(er|ing)|spinner|splash)", re.IGNORECASE)
_SPLASH_TEXT = re.compile(r"^$|^(loading\b|正在加[载載])|(\.\.\.|…)$", re.IGNORECASE)
_MOUNTS = "main, [role=main], app-root, router-view, router-outlet, [ng-view], [ui-view], [data-reactroot]"
_WRITES_CONTENT = re.compile(r"innerHTML|innerText|textContent|append|insertAdjacent|replaceChildren|render|\.html\(")
_SCRIPT_REDIRECT = re.compile(
    r"""\blocation(?:(?:\.href)?\s*=|\.(?:replace|assign)\()\s*["']([^"']+)["']\s*(?!\s*\+)"""
)

_LONGEST_NOTICE = 300
_LONGEST_SHELL = 200
_LONGEST_REDIRECT_SCRIPT = 500


def cut_script_notices(tree: Tree) -> None:
    """Cut the notices that ask for JavaScript. Other text in <noscript> is content, and stays."""
    texts = ((node, squeeze(node.text())) for node in tree.kept("noscript")[:100])
    tree.cut([node for node, text in texts if len(text) < _LONGEST_NOTICE and _ASKS_FOR_SCRIPTS.search(text)])


def script_redirect(tree: Tree, text: str) -> str | None:
    """The URL that a script redirects to, on a page with no content of its own."""
    if len(text) > _LONGEST_SHELL or any("src" in node.attrs for node in tree.programs):
        return None
    code = "".join(node.text() for node in tree.programs)
    match = _SCRIPT_REDIRECT.search(code) if len(code) < _LONGEST_REDIRECT_SCRIPT else None
    return match[1] if match and not _WRITES_CONTENT.search(code) else None


def is_empty_shell(tree: Tree, text: str) -> bool:
    """Whether the page is an empty shell that scripts must fill. `text` is its main text."""
    if len(text.encode()) > _LONGEST_SHELL or not tree.programs or tree.every("frame"):
        return False
    if _is_blank(text) and not tree.kept("a", "img", "video", "audio", "object", "embed", "form"):
        return all(attribute(node, "height") == "0" for node in tree.every("iframe")) or _has_mount(tree)
    return any(map(_LOADING.fullmatch, text.split("\n"))) or _has_mount(tree) or _has_splash(tree)


def _has_splash(tree: Tree) -> bool:
    """Whether an app's own element shows a logo, a spinner or a word of waiting until the app has started."""
    by_id = [node for node in tree.kept("div")[:200] if _APP.fullmatch((node.id or "").lower())]
    for app in by_id + [node for node in tree.body.iter() if _APP.fullmatch(node.tag or "")]:
        names = (attribute(node, name) for node in app.css("[class], [id]")[:50] for name in ("class", "id"))
        waits = _SPLASH_TEXT.search(squeeze(app.text())) or any(map(_SPLASH_CLASS.search, names))
        if waits and not app.css_matches("a[href], video, audio, form"):
            return True
    return False


def _has_mount(tree: Tree) -> bool:
    """Whether an empty element waits for a framework, or for a script of the page that names it."""
    code = "".join(node.text() for node in tree.programs)
    # Beside a form, such an element waits for the answer.
    writes = bool(_WRITES_CONTENT.search(code)) and not tree.kept("form")
    named = [
        node
        for node in tree.still_kept(tree.having("id"))[:200]
        if node.tag in ("div", "section", "article", "ul", "ol", "table", "tbody", "p", "span")
        and (name := node.id)
        and (_MOUNT_ID.fullmatch(name.lower()) or (writes and re.search(rf"""["'#]{re.escape(name)}["']""", code)))
    ]
    return any(map(_is_vacant, tree.body.css(_MOUNTS)[:20] + named))


def _is_vacant(node: Node) -> bool:
    return _is_blank(squeeze(node.text())) and not node.css_matches("a[href], img[alt], video, audio, form")


def _is_blank(text: str) -> bool:
    return all(_PLACEHOLDER.fullmatch(line) for line in text.split("\n"))


def has_sign_in_form(tree: Tree) -> bool:
    """Whether a form asks for an existing password.

    One with two password fields sets a new password, and doesn't count.
    """
    forms: dict[int | None, list[Node]] = {}
    for node in tree.every("input"):
        if attribute(node, "type").lower() == "password":
            form = next((holder.mem_id for holder in ancestors(node) if holder.tag == "form"), None)
            forms.setdefault(form, []).append(node)
    return any(len(fields) == 1 and attribute(fields[0], "autocomplete") != "new-password" for fields in forms.values())
