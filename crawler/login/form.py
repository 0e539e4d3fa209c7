"""Finds the sign-in form on a page, and fills it in as a browser would."""

import re
from dataclasses import dataclass, field
from urllib.parse import urlencode

from selectolax.lexbor import LexborHTMLParser
from selectolax.lexbor import LexborNode as Node

from engine.document import Resource
from engine.extract.strings import decode
from engine.urls import origin_of, resolve

_TYPED = ("text", "email", "tel", "number")
_USER_WORDS = ("user", "login", "mail", "account", "name")
_GOES_ON = re.compile(r"next|continue|(log|sign) ?(in|on)|下一步|继续|繼續|登[录錄入]", re.IGNORECASE)
_CODE = re.compile(r"one-time-code|(?<![a-z])(t?otp|2fa|mfa|two.?factor)", re.IGNORECASE)


@dataclass(slots=True)
class Form:
    url: str  # of its page
    action: str | None  # None where a script sends it, or it would put the password in a URL
    encoding: str
    user_field: str | None
    password_field: str | None  # None in the first of two steps
    fields: list[tuple[str, str]] = field(default_factory=list)  # all the others, such as a CSRF token
    token: str | None = None  # a CSRF token that the page keeps in a meta tag

    def body(self, user: str, password: str) -> bytes:
        typed = [(name, value) for name, value in ((self.user_field, user), (self.password_field, password)) if name]
        return urlencode([*self.fields, *typed], encoding=self.encoding, errors="xmlcharrefreplace").encode()

    def headers(self) -> dict[str, str]:
        headers = {
            "Content-Type": "application/x-www-form-urlencoded",
            "Origin": origin_of(self.url),
            "Referer": self.url,
        }
        return headers | ({"X-CSRF-Token": self.token} if self.token else {})


def find_form(resource: Resource, *, for_signing_in: bool) -> Form | None:
    """Find the sign-in form: one with a field for an existing password. Of several, the one with the fewest inputs.

    With `for_signing_in`, the page is known to be the sign-in page. A form that asks only for the user name, or marks
    its password as new, is then accepted too.
    """
    encoding, markup = decode(resource)
    tree = LexborHTMLParser(markup)
    forms = tree.css("form")
    candidates = list(filter(_asks_for_password, forms)) or [
        form for form in forms if for_signing_in and (_marks_password_as_new(form) or _asks_for_name(form))
    ]
    if not candidates:
        return None
    node = min(candidates, key=lambda form: (not _inputs(form, "password"), len(_inputs(form, *_TYPED))))
    password = next((_value(each, "name") for each in _inputs(node, "password")), None)
    base = resolve(resource.url, _value(tree.css_first("base[href]"), "href")) or resource.url
    action = resolve(base, _value(node, "action") or resource.url, encoding)
    posted = _is_posted(node) and password != ""
    form = Form(resource.url, action if posted else None, encoding, _value(_user_input(node), "name"), password)
    form.fields = [pair for pair in _defaults(node) if pair[0] not in (form.user_field, form.password_field)]
    form.token = _value(tree.css_first("meta[name=csrf-token], meta[name=_csrf]"), "content")
    return form


def asks_for_code(resource: Resource) -> bool:
    """Whether a form wants a second factor."""
    fields = [node for form in _forms(resource) for node in _inputs(form, *_TYPED, "password")]
    return any(_CODE.search(_value(node, name)) for node in fields for name in ("name", "autocomplete"))


def asks_for_new_password(resource: Resource) -> bool:
    return any(len(_inputs(form, "password")) > 1 for form in _forms(resource))


def _forms(resource: Resource) -> list[Node]:
    return LexborHTMLParser(decode(resource)[1]).css("form")


def _asks_for_password(form: Node) -> bool:
    return [_value(node, "autocomplete") != "new-password" for node in _inputs(form, "password")] == [True]


def _marks_password_as_new(form: Node) -> bool:
    """Whether it is a sign-in form that uses autocomplete=new-password to stop autofill.

    Sign-up forms have more fields.
    """
    return len(_inputs(form, "password")) == 1 and len(_inputs(form, *_TYPED)) <= 1


def _asks_for_name(form: Node) -> bool:
    """Whether it is the first of two sign-in steps. Its button's label tells it from a search or newsletter form."""
    labels = (node.text() + _value(node, "value") for node in _controls(form) if _kind(node) == "submit")
    alone = len(_inputs(form, *_TYPED)) == 1 and not _inputs(form, "password")
    return alone and _is_posted(form) and any(map(_GOES_ON.search, labels))


def _is_posted(form: Node) -> bool:
    return _value(form, "method").lower() == "post"


def _user_input(form: Node) -> Node | None:
    """The field for the user name. A form may also have fields for a code or a tenant, or hidden ones against bots."""

    def likelihood(node: Node) -> tuple[bool, ...]:
        name = _value(node, "name").lower()
        shown = "hidden" not in node.attributes and "none" not in _value(node, "style")
        return (shown, "username" in _value(node, "autocomplete"), *(word in name for word in _USER_WORDS))

    return max((node for node in _inputs(form, *_TYPED) if _value(node, "name")), key=likelihood, default=None)


def _defaults(form: Node) -> list[tuple[str, str]]:
    """What the form sends when nothing is touched and Enter is pressed."""
    pairs, pressed = [], False
    for node in _controls(form):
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
    return [node for node in _controls(form) if _kind(node) in kinds]


def _controls(form: Node) -> list[Node]:
    """A form's fields. One that opens between a table's rows is parsed as empty, and owns the table's fields."""
    parent = form.parent
    emptied = parent and not form.child and parent.tag in ("table", "tbody", "tr")
    while emptied and parent and parent.tag != "table":
        parent = parent.parent
    return (parent if emptied and parent else form).css("input, select, button")


def _kind(node: Node) -> str:
    return _value(node, "type").lower() or {"input": "text", "button": "submit"}.get(node.tag or "", "select")


def _value(node: Node | None, attribute: str) -> str:
    return (node.attributes.get(attribute) if node else None) or ""
