"""Builds a document line by line, for formats that are not HTML."""

import re

from engine.document import Document, LinkFlag
from engine.extract.files.generated_titles import authored
from engine.extract.interface import LONGEST_PHRASE, MAX_TEXT_LENGTH
from engine.extract.links import MAIN, Links
from engine.extract.strings import squeeze

# A link that is written as a field, in .doc, .docx and RTF files.
FIELD_LINK = re.compile(r'HYPERLINK\s+"([^"]+)"')

_WRITTEN_URL = re.compile(r"https?://[!#-;=?-\[\]_a-z~]+")


class Draft:
    """Collects a file's lines, headings and links. `finish` gives the document."""

    def __init__(self, url: str) -> None:
        self.document = Document()
        self.opening_heading = ""  # the title, if the properties of the file give none
        self._links = Links(url)
        self._lines: list[str] = []
        self._length = 0

    @property
    def full(self) -> bool:
        """Whether the text has passed its limit, so that a reader may stop."""
        return self._length > MAX_TEXT_LENGTH

    def write(self, block: str, *, heading: int = 0) -> None:
        """Add a paragraph as one line. For a heading, give its level, from 1 to 6."""
        if self.full or not (line := squeeze(block)):
            return
        self._lines.append(line)
        self._length += len(line)
        if heading and len(line) <= LONGEST_PHRASE:
            self.document.headings.append(line)
            self.document.outline.append((len(self._lines) - 1, min(heading, 6), line))
            if len(self._lines) == 1:
                self.opening_heading = line
        for url in _WRITTEN_URL.findall(line):
            self.link(url.rstrip(".,;:!?']" if "(" in url else ".,;:!?'])"))

    def write_paragraphs(self, text: str) -> None:
        """Add plain text, whose paragraphs have blank lines between them."""
        for paragraph in re.split(r"\n[ \t]*\n", "\n".join(text.splitlines())):
            self.write(paragraph)

    def include(self, part: Document) -> None:
        """Add the text, headings and links of another document, such as a chapter."""
        levels = {line: level for line, level, _ in part.outline}
        for number, line in enumerate(part.text.split("\n")):
            self.write(line, heading=levels.get(number, 0))
        for line in f"{part.side_text}\n{part.hidden_text}".split("\n"):
            self.write(line)
        self.document.emphasis += part.emphasis
        self.document.omissions += part.omissions
        for link in part.links:
            if not link.flags & (LinkFlag.EMBED | LinkFlag.NOFOLLOW):
                self.link(link.url, link.text)

    def emphasise(self, text: str) -> None:
        if 0 < len(phrase := squeeze(text)) <= LONGEST_PHRASE:
            self.document.emphasis.append(phrase)

    def link(self, href: str, text: str = "") -> None:
        self._links.add(href, text, MAIN)

    def open_section(self, fragment: str) -> None:
        """Hits in the lines that follow will link to this URL fragment."""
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
