"""The labels of "Load more" buttons. Only a control with one of them as its whole text is ever pressed."""

import re

from engine.document import Document

_THINGS = "(posts|articles|stories|news|entries|results|products|items|events|comments|replies|reviews)"
_MORE_THINGS = rf"(\d+ )?(more|older) {_THINGS}"  # without a verb, this is most often the heading of a list
# These ask the server for more of a list.
_LOADS = (
    rf"load (\d+ )?(more|older)( {_THINGS})?|(show|view|see) {_MORE_THINGS}"
    r"|mehr laden|weitere \S+ laden|charger plus|cargar más|carregar mais|carica altri|meer laden"
    r"|(загрузить|показать) ещ[её]|(点击|點擊)?(加载|加載|載入)更多|さらに読み込む"
)
# These may also just unfold text that the page has already, so they are no reason to start a browser.
_SHOWS = (
    r"(show|view|see) (\d+ )?more|mehr anzeigen|(voir|afficher) plus|(ver|mostrar) (más|mais)"
    r"|(查看|显示|顯示)更多|もっと見る|더 ?보기"
)
_TRAILING_SIGNS = r"[ .…+↓»›>]*(\(\d+\))?"

PRESSED = rf"^[+ ]*({_LOADS}|{_MORE_THINGS}|{_SHOWS}){_TRAILING_SIGNS}$"  # for JavaScript
_LINE = re.compile(rf"\n([+ ]*({_LOADS}){_TRAILING_SIGNS})(?=\n)", re.IGNORECASE)
_IN_MARKUP = re.compile(rf">\s*{_MORE_THINGS}".encode(), re.IGNORECASE)


def has_load_more_button(document: Document, html: bytes) -> bool:
    """Whether a line of the page is such a label. A link with that text needs no browser, since it is followed."""
    if any(_IN_MARKUP.search(part.partition(b"</button")[0]) for part in html.split(b"<button")[1:]):
        return True
    labels = {match[1] for match in _LINE.finditer(f"\n{document.text}\n{document.side_text}\n")}
    return bool(labels and labels.difference(*(link.text.split("\n") for link in document.links)))
