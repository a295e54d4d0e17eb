import pickle
import random
from datetime import date, datetime, timedelta

import pytest
from babel.dates import format_date, format_datetime

from tests.processors.support import rows, run

DATES = """
2021-07-09T08:05:03.250+0200 | - | 2021-07-09T08:05:03.250000+02:00
2021-07-09 08:05:03 -05:00 | - | 2021-07-09T08:05:03-05:00
2021-07-09T08:05:03.123456789Z | - | 2021-07-09T08:05:03.123456+00:00
2021-07-09T08:05:03+02:00[Europe/Rome] | - | 2021-07-09T08:05:03+02:00
2021-07-09+02:00 | - | 2021-07-09
Updated 2021-07-09T08:05:03Z | - | 2021-07-09T08:05:03+00:00
20210709 | - | 2021-07-09
20210709080503 | - | 2021-07-09T08:05:03
2021/7/9 | de | 2021-07-09
Fri, 09 Jul 2021 08:05:03 GMT | - | 2021-07-09T08:05:03+00:00
Fri, 09 Jul 21 08:05:03 -0700 | - | 2021-07-09T08:05:03-07:00
Fri Jul  9 08:05:03 PDT 2021 | - | 2021-07-09T08:05:03-07:00
Fri Jul 09 2021 08:05:03 GMT+0200 (CEST) | - | 2021-07-09T08:05:03+02:00
09/Jul/2021:08:05:03 +0000 | - | 2021-07-09T08:05:03+00:00
09JUL2021 | - | 2021-07-09
9-Jul-21 | - | 2021-07-09
Jul 9th '21 | - | 2021-07-09
the 9th of July, 2021 | - | 2021-07-09
Sept. 9, 2021 | - | 2021-09-09
Posted on July 9, 2021 by Ann, 12 comments | - | 2021-07-09
4 min read · July 9, 2021 | - | 2021-07-09
July 9, 2021 · 4 min read | - | 2021-07-09
July 9, 2021, updated August 2, 2021 10:30 | - | 2021-07-09
July 9-11, 2021 | - | 2021-07-09
9–11 July 2021 | - | 2021-07-09
July 9, 2021 at 12:15 a.m. | - | 2021-07-09T00:15:00
July 9, 2021 3pm EST | - | 2021-07-09T15:00:00-05:00
July 9, 2021 3:30 PM ET | - | 2021-07-09T15:30:00-04:00
June 4, 2022 10:15 Central European Summer Time | - | 2022-06-04T10:15:00+02:00
June 4, 2022 10:15 (Eastern European Time) | - | 2022-06-04T10:15:00+03:00
June 4, 2022 10:15 Central Africa Time | - | 2022-06-04T10:15:00+02:00
June 4, 2022 10:15 British Summer Time | - | 2022-06-04T10:15:00+01:00
June 4, 2022 10:15 Indian Standard Time | - | 2022-06-04T10:15:00+05:30
June 4, 2022 10:15 Japan Standard Time | - | 2022-06-04T10:15:00+09:00
June 4, 2022 10:15 Greenwich Mean Time | - | 2022-06-04T10:15:00+00:00
June 4, 2022 10:15 Coordinated Universal Time | - | 2022-06-04T10:15:00+00:00
June 4, 2022 10:15 Mountain Standard Time | - | 2022-06-04T10:15:00-07:00
June 4, 2022 10:15 Mountain Time | - | 2022-06-04T10:15:00-06:00
June 4, 2022 10:15 Eastern Daylight Saving Time | - | 2022-06-04T10:15:00-04:00
Jan 4, 2022 10:15 Australian Eastern Daylight Time | - | 2022-01-04T10:15:00+11:00
Jan 4, 2022 10:15 Chile Summer Time | - | 2022-01-04T10:15:00-03:00
June 4, 2022 10:15 Central Park | - | 2022-06-04T10:15:00
4. Juni 2022, 10:15 Uhr Mitteleuropäische Sommerzeit | de | 2022-06-04T10:15:00+02:00
11 March 2025 at 18 : 30 | - | 2025-03-11T18:30:00
11 March 2025, 6 : 30 : 15 pm | - | 2025-03-11T18:30:15
11 mars 2025 à 18 h 30 | fr | 2025-03-11T18:30:00
Day 2: 11 March 2025 | - | 2025-03-11T00:00:00
January 9, 2021 3:30 PM Pacific Time | - | 2021-01-09T15:30:00-08:00
3:30 PM EDT, Fri July 9, 2021 | - | 2021-07-09T15:30:00-04:00
July 9, 2021 10:00-12:00 | - | 2021-07-09T10:00:00
July 9, 2021, 7-9pm | - | 2021-07-09T19:00:00
July 9, 2021, 11:00 - 1:00 pm | - | 2021-07-09T11:00:00
July 9, 2021 at noon | - | 2021-07-09T12:00:00
9 July 2021 3.30pm | - | 2021-07-09T15:30:00
9 July 2021 10:00 IST | - | 2021-07-09T10:00:00+05:30
9 July 2021 10:00 IST | en-IE | 2021-07-09T10:00:00+01:00
9 July 2021 10:00 (UTC+5:30) | - | 2021-07-09T10:00:00+05:30
9 July 2021 10:00 XYZT | - | 2021-07-09T10:00:00
9 July 2021 10:00 - 3 comments | - | 2021-07-09T10:00:00
07/09/2021 | en-US | 2021-07-09
07/09/2021 | fr | 2021-09-07
07/19/2021 | fr | 2021-07-19
07/07/2021 | - | 2021-07-07
07.09.2021 | en-US | 2021-09-07
7. 9. 2021 | - | 2021-09-07
19/07/99 | - | 1999-07-19
19/07/31 | - | 2031-07-19
19/07/55 | - | 1955-07-19
21/07/09 | ja | 2021-07-09
07/2021 | - | 2021-07-01
2021-07 | - | 2021-07-01
Member since Jul 2021 | - | 2021-07-01
Veröffentlicht am 9. März 2021 um 14.30 Uhr | - | 2021-03-09T14:30:00
09.03.2021, 14 Uhr MEZ | de | 2021-03-09T14:00:00+01:00
Publié le 1er août 2021 à 14h30 | - | 2021-08-01T14:30:00
9 fevrier 2021 à 14:30 et modifié | fr | 2021-02-09T14:30:00
mar, 9 de noviembre de 2021, 2:30 p. m. | es | 2021-11-09T14:30:00
9 июля 2021 г., 14:30 МСК | - | 2021-07-09T14:30:00+03:00
9 listopada 2021 | pl | 2021-11-09
9. listopada 2021. | hr | 2021-10-09
2021. július 9. | - | 2021-07-09
2021年7月9日(金) 午後2時30分 | - | 2021-07-09T14:30:00
２０２１年７月 | - | 2021-07-01
令和3年7月9日 | - | 2021-07-09
2021년 7월 9일 오후 2:30 | - | 2021-07-09T14:30:00
9 กรกฎาคม 2564 | - | 2021-07-09
٩ يوليو ٢٠٢١ | - | 2021-07-09
ngày 9 tháng 7 năm 2021 | - | 2021-07-09
3 days ago | - | 2025-06-15T12:30:00+00:00
Posted 2 hours ago by Ann | - | 2025-06-18T10:30:00+00:00
5h | - | 2025-06-18T07:30:00+00:00
Posted 5h | - | 2025-06-18T07:30:00+00:00
Updated yesterday | - | 2025-06-17T12:30:00+00:00
hier à 14h | fr | 2025-06-17T14:00:00
12:30 am 9. Juli 2021 | de | 2021-07-09T12:30:00
At 2021-07-09T08:05-05:00 | - | 2021-07-09T08:05:00-05:00
5h ago | - | 2025-06-18T07:30:00+00:00
Ends in 2 days | - | 2025-06-20T12:30:00+00:00
Yesterday at 9:15 pm | - | 2025-06-17T21:15:00
gestern, 09:15 Uhr | de | 2025-06-17T09:15:00
il y a 2 semaines | - | 2025-06-04T12:30:00+00:00
3日前 | ja | 2025-06-15T12:30:00+00:00
3時間前 | ja | 2025-06-18T09:30:00+00:00
2 dagar sedan | sv | 2025-06-16T12:30:00+00:00
"""


@pytest.mark.parametrize(("text", "locale", "want"), rows(DATES))
def test_parse_datetime(text, locale, want):
    assert run(text, "parse_datetime", locale=locale) == datetime.fromisoformat(want).isoformat()


REFUSED = """
07/09/2021 | - | 'dayfirst' or 'locale'
07/09/2021 | en | 'dayfirst' or 'locale'
07/09/21 | en-CA | 'dayfirst' or 'locale'
Vol. 12, July 2021 | - | no year
v1.2.3 | - | no date
July 9 | - | no year
9 July 10:30 | - | no year
9 July 12 comments | - | no year
July 9 - August 2, 2021 | - | no year
7月9日 | ja | no year
30 February 2021 | - | no such date
2021-13-01 | - | no such date
0000-00-00 | - | no date
9 July 2021 25:61 | - | no such time
1400/04/18 | fa | Gregorian
1625817903 | - | unix_timestamp
2021 | - | no date
Friday | - | no date
10:30 | - | no date
May | - | no date
Buy now | - | no date
half an hour ago | - | no date
3 days | - | no date
1,000 days ago | - | no date
2-3 days ago | - | no date
4.5 | - | no date
9 listopada 2021 | - | no date
"""


@pytest.mark.parametrize(("text", "locale", "reason"), rows(REFUSED))
def test_nothing_is_made_up(text, locale, reason):
    problems = []
    assert run(text, "parse_datetime", locale=locale, problems=problems) is None
    assert reason in problems[0].reason


@pytest.mark.parametrize(
    ("text", "arguments", "want"),
    [
        ("07/09/2021", {"dayfirst": True}, "2021-09-07T00:00:00"),
        ("07.09.2021", {"dayfirst": False}, "2021-07-09T00:00:00"),
        ("07/09/2021", {"locale": "en-AU"}, "2021-09-07T00:00:00"),
        ("2021-07-09 10:00", {"timezone": "europe/oslo"}, "2021-07-09T10:00:00+02:00"),
        ("2021-07-09 10:00 UTC", {"timezone": "+05:30"}, "2021-07-09T10:00:00+00:00"),
        ("today 01:00", {"timezone": "Pacific/Auckland"}, "2025-06-19T01:00:00+12:00"),
        ("9. März 2021", {"format": "%d. %B %Y", "locale": "de"}, "2021-03-09T00:00:00"),
        ("9/7/2021", {"format": "%-d/%-m/%Y"}, "2021-07-09T00:00:00"),
        ("2021-07-09 10:00 PST", {"format": "%F %R %Z"}, "2021-07-09T10:00:00-08:00"),
        (2021, {"format": "%Y"}, "2021-01-01T00:00:00"),
    ],
)
def test_arguments(text, arguments, want):
    assert run(text, {"type": "parse_datetime", **arguments}, locale="en-US") == want


@pytest.mark.parametrize(
    ("value", "arguments", "want"),
    [
        ("1625817903", {}, "2021-07-09T08:05:03+00:00"),
        (1625817903250, {}, "2021-07-09T08:05:03.250000+00:00"),
        (-86400, {"format": "%F"}, "1969-12-31"),
        (86400000, {"unit": "milliseconds", "format": "%F"}, "1970-01-02"),
        ("1625817903", {"timezone": "Asia/Tokyo", "format": "%H:%M %Z"}, "17:05 JST"),
        ("9" * 19, {}, None),
        ("nan", {}, None),
    ],
)
def test_unix_timestamp(value, arguments, want):
    assert run(value, {"type": "unix_timestamp", **arguments}) == want


def test_format_datetime_shifts_only_a_time_that_has_a_zone():
    step = {"type": "format_datetime", "format": "%d.%m.%Y %H:%M", "timezone": "Asia/Tokyo"}
    assert run("2021-07-09T20:00:00Z", step) == "10.07.2021 05:00"
    assert run("2021-07-09T20:00:00", step) == "09.07.2021 20:00"


LOCALES = (
    "en_US en_GB en_IN de fr es pt it nl ca sv nb da fi et lv lt pl cs sk hr hu ro bg ru uk el tr"
    " he ar hi th vi id ja ko zh"
)


@pytest.mark.parametrize("locale", LOCALES.split())
@pytest.mark.parametrize("style", ["short", "medium", "long", "full"])
def test_what_a_locale_writes_is_read_back(locale, style):
    chance = random.Random(locale + style)
    for _ in range(15):
        day = date(1990, 1, 1) + timedelta(chance.randrange(15000))
        text = format_date(day, style, locale)
        assert run(text, "parse_datetime", locale=locale) == f"{day}T00:00:00", text


@pytest.mark.parametrize("locale", LOCALES.split())
def test_what_a_locale_writes_for_a_time_is_read_back(locale):
    chance = random.Random(locale)
    for _ in range(10):
        moment = datetime.fromisoformat("2020-01-01") + timedelta(0, chance.randrange(10**8))
        text = format_datetime(moment, "medium", locale=locale)
        assert run(text, "parse_datetime", locale=locale) == moment.isoformat(), text


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("5 seconds ago", 1),
        ("90 minutes ago", 60),
        ("an hour ago", 3600),
        ("vor 14 Tagen", 86400),
        ("yesterday", 86400),
        ("today", 86400),
        ("2 weeks ago", 7 * 86400),
        ("5 months ago", 31 * 86400),
        ("last year", 366 * 86400),
        ("yesterday 14:30", None),
        ("9 July 2021", None),
    ],
)
def test_a_relative_date_knows_its_precision(text, seconds):
    steps = ["parse_datetime", {"type": "format_datetime", "format": "%F"}, "lowercase"]
    value = pickle.loads(pickle.dumps(run(text, *steps)))
    assert getattr(value, "precision", None) == seconds
    assert not seconds or value.moment.date().isoformat() == value
