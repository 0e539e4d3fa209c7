"""Where sentences end."""

import re

# A full stop ends a sentence if no small letter follows, and it doesn't close an abbreviation such as "e.g." or "Dr.".
SENTENCE_END = re.compile(
    r"""(?<!\b\w\.\w)(?<!\b[A-Z][a-z])(?<!\b[A-Z])(?<!\.)[.!?]["'”’)]*\s+(?=[^\sa-z])|[。！？।]\s*|\n"""
)


def sentences(text: str) -> list[str]:
    """Split text into sentences. Each keeps the white space after it, so that joining them gives the original text."""
    ends = [match.end() for match in SENTENCE_END.finditer(text)]
    return [text[start:end] for start, end in zip([0, *ends], [*ends, len(text)], strict=True) if start < end]
