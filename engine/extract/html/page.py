"""The HTML extractor."""

from engine.document import Document, Resource
from engine.extract.directives import obey
from engine.extract.html.anchors import gather_links
from engine.extract.html.app_shell import cut_script_notices, has_sign_in_form, is_empty_shell, script_redirect
from engine.extract.html.hidden import cut_hidden_text
from engine.extract.html.landmarks import cut_to_main_text
from engine.extract.html.markup_problems import tree_problems
from engine.extract.html.metadata import Metadata
from engine.extract.html.soft_404 import says_not_found
from engine.extract.html.text import read_text
from engine.extract.html.tree import Tree
from engine.extract.links import Links
from engine.extract.strings import decode, squeeze


def read(resource: Resource) -> Document:
    encoding, markup = decode(resource)
    tree = Tree(markup)
    document = Document(encoding=encoding, html_problems=tree_problems(tree), sign_in_form=has_sign_in_form(tree))
    metadata = Metadata(tree, resource.headers.get("refresh"))
    metadata.describe(document)

    cut_script_notices(tree)
    has_content = _cut(tree, resource)
    document.hidden_text = cut_hidden_text(tree)

    links = Links(resource.url, metadata.base, encoding)
    gather_links(tree, links)
    metadata.point(document, links, resource.url)
    read_text(tree, document)
    document.title = squeeze(document.title) or next(iter(document.headings), "") or metadata.other_title

    if onward := script_redirect(tree, document.text):
        links.add(onward)
    elif not document.refresh:
        document.needs_browser = is_empty_shell(tree, document.text if has_content else "")
    document.not_found = says_not_found(document)
    document.links = links.gathered()
    obey(document, metadata.robots)
    return document


def read_markup(url: str, markup: str) -> Document:
    """For formats that hold HTML or turn into it. What only a web page can be, such as a shell, is left out."""
    page = read(Resource(url, markup.encode(), {"content-type": "text/html; charset=utf-8"}))
    return Document(title=page.title, text=page.text, headings=page.headings, emphasis=page.emphasis, links=page.links)


def _cut(tree: Tree, resource: Resource) -> bool:
    """Leave the main text, and say whether the page has more than navigation. The site's own selectors win."""
    if resource.drop:
        tree.cut(tree.body.css(resource.drop))
    if resource.keep and (wanted := tree.body.css(resource.keep)):
        tree.cut_around(wanted)
        return True
    return cut_to_main_text(tree)
