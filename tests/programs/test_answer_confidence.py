"""How the first pages of a search change the confidence in a passage."""

from engine.search.passages.confidence import confidence_of, support_of
from engine.search.word_weights import WordWeights

SHARES = {"rotate": 0.6, "key": 0.4}
LARGE_SITE, SMALL_SITE = WordWeights("rotate key", SHARES, 1000), WordWeights("rotate key", SHARES, 10)


def test_a_doubtful_passage_answers_only_among_pages_on_the_subject():
    doubtful = confidence_of(LARGE_SITE, coverage=0.7, closeness=0.37)
    assert doubtful * support_of(LARGE_SITE, coverage=0.9, closeness=0.25) > 1
    assert doubtful * support_of(LARGE_SITE, coverage=0.5, closeness=0.1) < 1


def test_a_clear_answer_needs_no_other_page():
    assert confidence_of(LARGE_SITE, coverage=1, closeness=0.4) * support_of(LARGE_SITE, coverage=0, closeness=0) > 1


def test_other_pages_hardly_count_on_a_small_site():
    assert (
        0.98 < support_of(SMALL_SITE, coverage=0, closeness=0) < support_of(SMALL_SITE, coverage=1, closeness=1) < 1.02
    )
