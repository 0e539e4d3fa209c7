"""How often questions get an answer: python -m benchmarks.answers OWN_QUESTIONS OTHER_QUESTIONS ...

It asks the installation in ORBWEAVE_HOME. The files are those of `orbweave eval`: first that of the site's own
questions, and then those of other sites, whose questions should get no answer.
"""

import argparse
import random
from contextlib import closing
from pathlib import Path

from engine.config import load_settings
from engine.search.answers.answerer import Answerer
from engine.search.judgments import read_judgments
from engine.search.results import SearchRequest
from engine.search.searcher import Searcher
from engine.store.database import Store


def sample_of(path: Path, size: int, half: int) -> dict[str, list[str]]:
    """The questions are divided into two halves, so that one can be tuned on and the other reported."""
    judgments = read_judgments(path)
    questions = random.Random(0).sample(sorted(judgments), len(judgments))
    return {question: judgments[question] for question in questions[half::2][:size]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("own", type=Path)
    parser.add_argument("others", type=Path, nargs="+")
    parser.add_argument("--size", type=int, default=60, help="questions of the site, and of the others together")
    parser.add_argument("--half", type=int, choices=(0, 1), default=1, help="the thresholds were tuned on half 0")
    parser.add_argument("--show", action="store_true", help="print the answers")
    options = parser.parse_args()
    own, size = sample_of(options.own, options.size, options.half), options.size // len(options.others)
    others = [question for path in options.others for question in sample_of(path, size, options.half)]
    with Store(load_settings()) as store, closing(Searcher(store)) as searcher:
        answerer = Answerer(store, searcher)
        answers = {question: answerer.answer(SearchRequest(question, groups=None)) for question in (*own, *others)}
    sources = {question: answer.sources[0].url for question, answer in answers.items() if answer.sources}
    for question, url in sources.items() if options.show else ():
        print(f"## {'own' if question in own else 'other'}: {question}\n{url}\n{answers[question].answer}\n")
    answered = [question for question in own if question in sources]
    judged = sum(sources[one].partition("#")[0].endswith(tuple(f"/{path}" for path in own[one])) for one in answered)
    print(f"own questions answered: {len(answered)} of {len(own)}, from a judged page: {judged}")
    print(f"other sites' questions with no answer: {sum(one not in sources for one in others)} of {len(others)}")


if __name__ == "__main__":
    main()
