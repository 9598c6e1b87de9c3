"""Which column gives the currency of another, as `Buyer Currency` does of `Buyer Total`."""

import re
from collections.abc import Iterable, Mapping

_CURRENCY = {
    "currency",
    "ccy",
    "währung",
    "devise",
    "moneda",
    "moeda",
    "valuta",
    "通貨",
    "币种",
    "통화",
}
_FILLERS = {"code", "iso", "of", "コード"}
_KEYS = ("currency", "currency_code", "currencyCode")  # beside a nested amount, or in a later row
# A title with one of these says by itself what its numbers are in.
_OWN_UNITS = {"converted", "usd", "eur", "gbp", "jpy", "cad", "aud", "chf", "cny", "inr", "円"}
_COUNTS = {"qty", "quantity", "count", "units", "pieces", "copies", "数量", "個数", "件数"}


def currency_columns(titles: Iterable[str], summed: Iterable[str]) -> dict[str, set[str]]:
    """Each column that may hold currencies, with the other words of its title, such as "buyer"."""
    parents = {column[: column.rfind(".") + 1] for column in summed}
    keys = [parent + key for parent in parents for key in _KEYS]
    return {
        title.lower(): _words_of(title) - _CURRENCY - _FILLERS
        for title in (*titles, *keys)
        if _words_of(title) & _CURRENCY
    }


def currencies_of(title: str, columns: Mapping[str, set[str]]) -> list[str]:
    """Which of those columns the numbers under a title may be in. In doubt, that is all of them."""
    words = _words_of(title)
    others = {column: whose for column, whose in columns.items() if column != title.lower()}
    if words & _COUNTS and "price" not in words:
        return []
    if own := [column for column, whose in others.items() if whose and whose <= words]:
        return own
    if words & _OWN_UNITS:
        return []
    return [column for column, whose in others.items() if not whose] or list(others)


def _words_of(title: str) -> set[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(通貨|币种|数量|個数|件数)", r" \1 ", title)
    return set(re.findall(r"[^\W\d_]+", spaced.lower()))
