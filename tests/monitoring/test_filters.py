"""Conditions on nested values."""

import pytest

from scrapai.monitoring.filters import compile_filters

ITEM = {
    "price": {"amount": 2.5, "currency": "EUR", "raw": "2,50 €"},
    "variants": [{"sizes": ["S", "M"]}, {"sizes": ["L"]}],
}


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        *(("price<10", True), ("price>10", False), ("price=2.5", True), ("price~eur", True)),
        *(("variants.sizes=M", True), ("variants.sizes!=M", False), ("variants.sizes=XL", False)),
    ],
)
def test_a_filter_reaches_into_prices_and_lists(condition, holds):
    assert compile_filters([condition])(ITEM) is holds
