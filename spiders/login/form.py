"""A sign-in form, filled in as a browser would."""

from dataclasses import dataclass, field
from urllib.parse import urlencode

from selectolax.lexbor import LexborHTMLParser
from selectolax.lexbor import LexborNode as Node

from engine.document import Resource
from engine.extract.strings import decode
from engine.urls import origin_of, resolve

_TYPED = ("text", "email", "tel", "number")
_USER_WORDS = ("user", "login", "mail", "account", "name")


@dataclass(slots=True)
class Form:
    url: str  # of its page
    action: str | None  # None where a script sends it, or it would put the password in a URL
    encoding: str
    user_field: str | None
    password_field: str
    fields: list[tuple[str, str]] = field(default_factory=list)  # all the others, such as a CSRF token
    token: str | None = None  # a CSRF token that the page keeps in a meta tag

    def body(self, user: str, password: str) -> bytes:
        named = [(self.user_field, user)] if self.user_field else []
        pairs = [*self.fields, *named, (self.password_field, password)]
        return urlencode(pairs, encoding=self.encoding, errors="xmlcharrefreplace").encode()

    def headers(self) -> dict[str, str]:
        headers = {
            "Content-Type": "application/x-www-form-urlencoded",
            "Origin": origin_of(self.url),
            "Referer": self.url,
        }
        return headers | ({"X-CSRF-Token": self.token} if self.token else {})


def find_form(resource: Resource) -> Form | None:
    """The form that asks for one existing password. Of several, the one that asks for least else."""
    encoding, markup = decode(resource)
    tree = LexborHTMLParser(markup)
    candidates = [form for form in tree.css("form") if len(_passwords(form)) == 1]
    if not candidates:
        return None
    node = min(candidates, key=lambda form: len(_inputs(form, *_TYPED)))
    password, user = _passwords(node)[0], _user_input(node)
    base = resolve(resource.url, _value(tree.css_first("base[href]"), "href")) or resource.url
    action = resolve(base, _value(node, "action") or resource.url, encoding)
    posted = _value(node, "method").lower() == "post" and _value(password, "name")
    form = Form(resource.url, action if posted else None, encoding, _value(user, "name"), _value(password, "name"))
    form.fields = [pair for pair in _defaults(node) if pair[0] not in (form.user_field, form.password_field)]
    form.token = _value(tree.css_first("meta[name=csrf-token], meta[name=_csrf]"), "content")
    return form


def _passwords(form: Node) -> list[Node]:
    found = _inputs(form, "password")
    return [] if any(_value(node, "autocomplete") == "new-password" for node in found) else found


def _user_input(form: Node) -> Node | None:
    """By its name where that tells, since forms also hold fields for a code, a tenant or catching robots."""

    def likelihood(node: Node) -> tuple[bool, ...]:
        name = _value(node, "name").lower()
        shown = "hidden" not in node.attributes and "none" not in _value(node, "style")
        return (shown, "username" in _value(node, "autocomplete"), *(word in name for word in _USER_WORDS))

    return max((node for node in _inputs(form, *_TYPED) if _value(node, "name")), key=likelihood, default=None)


def _defaults(form: Node) -> list[tuple[str, str]]:
    """What the form sends when nothing is touched and Enter is pressed."""
    pairs, pressed = [], False
    for node in form.css("input, select, button"):
        kind, value = _kind(node), _value(node, "value")
        if kind == "submit":
            sent, pressed = not pressed, True
        elif kind in ("checkbox", "radio"):
            sent, value = "checked" in node.attributes, value or "on"
        elif kind == "select":
            option = node.css_first("option[selected]") or node.css_first("option")
            sent, value = bool(option), option.attributes.get("value", option.text(strip=True)) or "" if option else ""
        else:
            sent = kind not in ("button", "reset", "image", "file")
        if sent and _value(node, "name") and "disabled" not in node.attributes:
            pairs.append((_value(node, "name"), value))
    return pairs


def _inputs(form: Node, *kinds: str) -> list[Node]:
    return [node for node in form.css("input") if _kind(node) in kinds]


def _kind(node: Node) -> str:
    return _value(node, "type").lower() or {"input": "text", "button": "submit"}.get(node.tag or "", "select")


def _value(node: Node | None, attribute: str) -> str:
    return (node.attributes.get(attribute) if node else None) or ""
