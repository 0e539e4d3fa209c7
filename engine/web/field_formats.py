"""The values of fields as people read them: more filters of the templates."""

import json
from typing import Any

_CURRENCY_SIGNS = {"USD": "$", "EUR": "€", "GBP": "£", "INR": "₹", "KRW": "₩", "CNY": "CN¥", "JPY": "JP¥"}
_WITHOUT_CENTS = ("JPY", "KRW")


def field_text(value: Any, separator: str = ", ") -> str:
    if isinstance(value, list):
        return separator.join(map(field_text, value))
    if isinstance(value, float):
        return f"{value:.15g}"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def money(amount: float, currency: Any = None) -> str:
    code = currency if isinstance(currency, str) else ""
    figure = f"{amount:,.0f}" if code in _WITHOUT_CENTS and amount == int(amount) else f"{amount:,.2f}"
    figure = figure if round(amount, 2) == amount else field_text(amount)
    return f"{_CURRENCY_SIGNS[code]}{figure}" if code in _CURRENCY_SIGNS else f"{figure} {code}".strip()


def range_text(value: str) -> str:
    """A filter's range, such as 10..<20 or 10.., with a dash or a sign."""
    low, dots, high = value.partition("..")
    if dots and low and high:
        return f"{low} – {high.removeprefix('<')}"
    return value if not dots else f"≥ {low}" if low else high if high.startswith("<") else f"≤ {high}"


FIELD_FILTERS = {function.__name__: function for function in (field_text, money, range_text)}
