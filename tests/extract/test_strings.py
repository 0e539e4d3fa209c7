"""The quick ways of tidying text give what the plain ones do."""

import random

from engine.extract.strings import squeeze, squeeze_parts

PIECES = [*"ab中文。é\0\0\t\r\n\n  \x01\x0b\x0c\x1c\x7f\x85\xa0\xad\u200b\u2028\u3000\ufdd0\ud800", "   "]


def test_a_whole_page_is_squeezed_as_each_of_its_blocks_would_be():
    chance = random.Random(0)
    for _ in range(5000):
        text = "".join(chance.choices(PIECES, k=chance.randrange(14)))
        assert squeeze_parts(text) == list(filter(None, map(squeeze, text.split("\0")))), repr(text)
