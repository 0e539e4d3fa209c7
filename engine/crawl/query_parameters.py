"""Tells the parameters that choose what a listing holds from those that only sort it or page through it."""

import re

Parameters = list[tuple[str, str]]

PAGING = re.compile(r".*page.*|p|pg|start|offset|from|skip|after|cursor", re.I)
_ARRANGEMENT = re.compile(
    r"([^=]*[_.-])?((sort\w*|order_?by|ordering|per_?page|page_?size)[\d\[\]]*=.*|(order|dir|direction)=(a|de)sc)", re.I
)


def arrangement(parameters: Parameters) -> Parameters:
    """The parameters that set a listing's order or the size of its pages."""
    return sorted(pair for pair in parameters if _ARRANGEMENT.fullmatch("=".join(pair)))


def selection(parameters: Parameters) -> Parameters:
    """The parameters that choose what a listing holds, such as a category, and not its order or its page."""
    arranging = arrangement(parameters)
    return sorted(pair for pair in parameters if pair not in arranging and not PAGING.fullmatch(pair[0]))
