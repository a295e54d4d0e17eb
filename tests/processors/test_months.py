import pytest
from babel import Locale

from scrapai.processors.dates.days import fold
from scrapai.processors.dates.months import COMMON_MONTHS


@pytest.mark.parametrize("language", ["de", "fr", "ru", "tr", "el", "ar_SY", "hi", "th"])
def test_the_names_are_those_of_the_locale(language):
    names = Locale.parse(language).months["format"]["wide"]
    assert {month: COMMON_MONTHS[fold(name)] for month, name in names.items()} == {
        month: month for month in range(1, 13)
    }


def test_a_name_of_two_months_is_left_out():
    assert "listopad" not in COMMON_MONTHS
