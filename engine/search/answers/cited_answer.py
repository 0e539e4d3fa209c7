"""The result types of a question. `ask --json` and /api/answer print `CitedAnswer` unchanged."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Source:
    url: str  # with the fragment of the quotation's section
    title: str
    quote: str  # the page's own words


@dataclass(frozen=True, slots=True)
class CitedAnswer:
    answer: str | None = None  # plain text, with code between lines of backticks; None where the pages don't say
    sources: list[Source] = field(default_factory=list)
    generated: bool = False  # a model wrote it, and [1] in it stands for the first source
