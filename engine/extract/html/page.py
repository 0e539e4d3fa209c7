"""The HTML extractor."""

from engine.document import Document, Resource
from engine.extract.directives import obey
from engine.extract.html.app_shell import cut_script_notices, has_sign_in_form, is_empty_shell, script_redirect
from engine.extract.html.exclusions import apply_selectors, cut_nosnippet_text
from engine.extract.html.fields.automatic import read_fields
from engine.extract.html.hidden import cut_hidden_text
from engine.extract.html.landmarks import cut_side_text
from engine.extract.html.late_text import adds_text_later
from engine.extract.html.markup_problems import tree_problems
from engine.extract.html.metadata import Metadata
from engine.extract.html.outgoing_links import gather_links
from engine.extract.html.text import cut_edit_links, input_texts, read_text, text_of
from engine.extract.html.tree import Tree, size, text_size
from engine.extract.html.word_breaks import separate_words, text_with_edges, word_pieces
from engine.extract.links import Links
from engine.extract.strings import decode, squeeze


def read(resource: Resource) -> Document:
    encoding, markup = decode(resource)
    tree = Tree(markup, resource.headers.get("content-type", ""))
    document = Document(encoding=encoding, html_problems=tree_problems(tree), sign_in_form=has_sign_in_form(tree))
    metadata = Metadata(tree, resource.headers.get("refresh"))
    metadata.describe(document)

    cut_script_notices(tree)
    links = Links(resource.url, metadata.base, encoding, follow_all="nofollow" in resource.ignore)
    is_narrowed = apply_selectors(tree, resource)
    document.fields = read_fields(tree, metadata, resource.url, links)
    has_content = _divide_text(tree, document, is_narrowed)

    gather_links(tree, links)
    metadata.read_pointers(document, links, resource.url)
    read_text(tree, document)
    document.title = squeeze(document.title) or next(iter(document.headings), "") or metadata.other_title

    if onward := script_redirect(tree, document.text):
        links.add(onward)
    elif not document.refresh:
        document.needs_browser = is_empty_shell(tree, document.text if has_content else "")
    document.links = links.gathered()
    document.adds_text_later = adds_text_later(tree, document)
    obey(document, metadata.robots, resource.ignore)
    return document


def read_markup(url: str, markup: str) -> Document:
    """Read the text and links of HTML from another format, such as EPUB or Markdown."""
    page = read(Resource(url, markup.encode(), {"content-type": "text/html; charset=utf-8"}))
    texts = ("title", "text", "side_text", "hidden_text", "nosnippet_text", "headings", "outline", "emphasis")
    return Document(links=page.links, **{name: getattr(page, name) for name in texts})


def _divide_text(tree: Tree, document: Document, is_narrowed: bool) -> bool:
    """Leave only the main text in the tree, and put the rest into the document's texts of low weight.

    Returns False for a page that is all navigation.
    """
    cut_nosnippet_text(tree, document)
    separate_words(tree)
    text = text_with_edges(tree)
    labels = input_texts(tree)
    ruby_readings = tree.cut(tree.kept("rt"))
    edit_links = cut_edit_links(tree)
    side = [] if is_narrowed else cut_side_text(tree, text_size(text) - sum(map(size, ruby_readings + edit_links)))
    side_lines = [text_of([*(side or ()), *ruby_readings, *edit_links]), *word_pieces(text), *labels]
    document.side_text = "\n".join(filter(None, side_lines))
    document.hidden_text = text_of(cut_hidden_text(tree))
    return side is not None
