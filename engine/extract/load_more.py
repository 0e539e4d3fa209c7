"""The labels of "Load more" buttons. Only a control with one of them as its whole text is ever pressed."""

_THINGS = "(posts|articles|stories|news|entries|results|products|items|events|comments|replies|reviews)"
MORE_THINGS = rf"(\d+ )?(more|older) {_THINGS}"  # without a verb, this is most often the heading of a list
# These ask the server for more of a list.
LOADS = (
    rf"load (\d+ )?(more|older)( {_THINGS})?|(show|view|see) {MORE_THINGS}"
    r"|mehr laden|weitere \S+ laden|charger plus|cargar más|carregar mais|carica altri|meer laden"
    r"|(загрузить|показать) ещ[её]|(点击|點擊)?(加载|加載|載入)更多|さらに読み込む"
)
# These may also just unfold text that the page has already, so they are no reason to start a browser.
_SHOWS = (
    r"(show|view|see) (\d+ )?more|mehr anzeigen|(voir|afficher) plus|(ver|mostrar) (más|mais)"
    r"|(查看|显示|顯示)更多|もっと見る|더 ?보기"
)
TRAILING_SIGNS = r"[ .…+↓»›>]*(\(\d+\))?"

PRESSED = rf"^[+ ]*({LOADS}|{MORE_THINGS}|{_SHOWS}){TRAILING_SIGNS}$"  # for JavaScript
