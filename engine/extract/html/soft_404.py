"""Recognises a "not found" page that was sent with status 200. A wrong yes loses a page, so the tests are strict."""

import re

from engine.document import Document

_SAYS_MISSING = r"""
    ((the|this|that|your)\ )?(requested\ )?(page|url|file|document|article|resource|content|product)
    (\ (that\ )?you(\ are|\ were|'re|\ have)?\ (requested|looking\ for|asked\ for|tried\ to\ (reach|access)))?
    \ ((was\ |is\ )?not\ found|(could\ ?n[o']t|can\ ?n?[o']?t)\ be\ found|does\ ?n[o']t\ exist|no\ longer\ exists)
    (\ on\ this\ (server|site))?
    | not\ found | no\ such\ page
    | we\ (could\ ?n[o']t|can\ ?n?[o']?t)\ find\ (the|this|that)\ page
      (\ you(\ are|\ were|'re)?\ (requested|looking\ for))?
    | ([您你]所?要?(访问|訪問|查找|请求|請求|要求|找)的|[该該此])?(页面|頁面|网页|網頁|文章|内容|內容)
      (不存在|未找到|[没沒]有?找到|找不到|[无無]法找到)了?(或已?被?[删刪]除)?
    | (找不到|未找到|[没沒]有找到|[无無]法找到)
      ([您你]所?要?(访问|訪問|查找|请求|請求|要求|找)?的|[该該此])?(页面|頁面|网页|網頁)
    | (お探しの)?ページ[がは]見つかりません(でした)? | 페이지를\ 찾을\ 수\ 없습니다
    | seite\ (wurde\ )?nicht\ gefunden | page\ (introuvable|non\ trouvée) | página\ (no|não)\ encontrada
    | pagina\ (non\ trovata|niet\ gevonden) | страница\ не\ найдена
"""
_PREAMBLE = r"((sorry|oops|whoops|error|http|404|很?抱歉|[对對]不起|错误|錯誤|but)\W*)*"
_MISSING = re.compile(rf"{_PREAMBLE}({_SAYS_MISSING})\W*((error\W*)?404\W*)?", re.VERBOSE)
_BARE_CODE = re.compile(r"(error |http )?404( error)?")
_ADDRESSES_THE_READER = re.compile(r"\byou\b|sorry|oops|[您你]|抱歉|[对對]不起|お探し")
_EXPLAINS = re.compile(
    r"\b(error|status|code|message|exception) (means|indicates|occurs|happens|appears|is (raised|returned|thrown))\b"
    r"|(错误|錯誤|[状狀][态態][码碼])(表示|意味)"
)
_TITLE_PARTS = re.compile(r" [-–—·:»]+ |[|_｜]")
_SENTENCES = re.compile(r"\n|[.!?] |[。！]")

_SHORT = 300
_LONGEST = 1500


def says_not_found(document: Document) -> bool:
    if len(document.text) > _LONGEST:
        return False
    sentences = [_plain(sentence) for sentence in _SENTENCES.split(document.text)]
    statements = [sentence for sentence in sentences if _says_missing(sentence)]
    apologises = any(_ADDRESSES_THE_READER.search(sentence) for sentence in statements)
    # The last part of a title is the site's name, or else the first is; a heading tells which.
    parts = [_plain(part) for part in _TITLE_PARTS.split(document.title)]
    labels = [parts[0], *map(_plain, document.headings[:1] or parts[-1:])]
    if any(map(_says_missing, labels)):
        # A help page may be named after the error that it explains.
        return apologises or (_length(document.text) <= _SHORT and not _EXPLAINS.search(document.text.lower()))
    if any(map(_BARE_CODE.fullmatch, labels)):
        return bool(statements) or all(_BARE_CODE.fullmatch(sentence) for sentence in sentences if sentence)
    # With no telling title, the statement must be about all that the page has to say.
    if apologises and not document.headings:
        return _length(document.text) <= _SHORT
    return sum(map(len, statements)) > len(document.text) * 0.5


def _says_missing(sentence: str) -> bool:
    return len(sentence) < 120 and bool(_MISSING.fullmatch(sentence))


def _plain(text: str) -> str:
    return text.strip().lower().replace("’", "'")


def _length(text: str) -> int:
    """In bytes, of which a Chinese character takes three and says about as much."""
    return len(text.encode())
