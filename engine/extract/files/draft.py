"""Builds a document line by line, for formats that are not HTML."""

import re

from engine.document import Document
from engine.extract.files.generated_titles import authored
from engine.extract.interface import LONGEST_PHRASE, MAX_TEXT_LENGTH
from engine.extract.links import MAIN, Links
from engine.extract.strings import squeeze

# How every format of Word writes a link as a field.
FIELD_LINK = re.compile(r'HYPERLINK\s+"([^"]+)"')

_WRITTEN_URL = re.compile(r"https?://[!#-;=?-\[\]_a-z~]+")


class Draft:
    def __init__(self, url: str) -> None:
        self.document = Document()
        self.opening_heading = ""  # the title, if the properties of the file give none
        self._links = Links(url)
        self._lines: list[str] = []
        self._length = 0

    @property
    def full(self) -> bool:
        return self._length > MAX_TEXT_LENGTH

    def write(self, block: str, *, heading: bool = False) -> None:
        if self.full or not (line := squeeze(block)):
            return
        self._lines.append(line)
        self._length += len(line)
        if heading and len(line) <= LONGEST_PHRASE:
            self.document.headings.append(line)
            if len(self._lines) == 1:
                self.opening_heading = line
        for url in _WRITTEN_URL.findall(line):
            self.link(url.rstrip(".,;:!?']" if "(" in url else ".,;:!?'])"))

    def write_paragraphs(self, text: str) -> None:
        """Blank lines part the paragraphs."""
        for paragraph in re.split(r"\n[ \t]*\n", "\n".join(text.splitlines())):
            self.write(paragraph)

    def stress(self, text: str) -> None:
        if 0 < len(phrase := squeeze(text)) <= LONGEST_PHRASE:
            self.document.emphasis.append(phrase)

    def link(self, href: str, text: str = "") -> None:
        self._links.add(href, text, MAIN)

    def open_section(self, fragment: str) -> None:
        sections = self.document.sections
        if sections and sections[-1][0] == len(self._lines):
            sections.pop()
        sections.append((len(self._lines), fragment))

    def finish(self) -> Document:
        opening = self.opening_heading if len(self.opening_heading) <= LONGEST_PHRASE else ""
        self.document.title = authored(self.document.title) or authored(opening)
        self.document.description = authored(self.document.description)
        self.document.text = "\n".join(self._lines)
        self.document.sections = [section for section in self.document.sections if section[0] < len(self._lines)]
        self.document.links = self._links.gathered()
        return self.document
