import random
from decimal import Decimal

import pytest
from babel.numbers import format_currency, format_decimal

from tests.processors.support import rows, run, same

FLOATS = """
12,34,567.50 | - | 1234567.5
1’250’000.75 | - | 1250000.75
12\u202f480,5 m² | - | 12480.5
١٢٬٣٤٥٫٦ | - | 12345.6
１，２００円 | - | 1200
२५० | - | 250
−3.5 °C | - | -3.5
–4 °C | - | -4
気温-5℃ | - | -5
- 8 rooms | - | 8
10-20 | - | 10
Route A-4 | - | 4
-$15.20 | - | -15.2
$-15.20 | - | -15.2
($1,480.00) | - | -1480
(1,480.00) | - | -1480
(312) | - | 312
(4.6) | - | 4.6
98.40- | - | -98.4
98.- | - | 98
.75 in | - | 0.75
Rs.450 | - | 450
No.7 | - | 7
0,125 | - | 0.125
1234,567 | - | 1234.567
2.718 | - | 2.718
2,718 | - | 2718
2.718 | de | 2718
2,718 | de | 2.718
2,718 | fr | 2.718
2.718 | fr | 2.718
2.718 € | - | 2718
2.718 | de-CH | 2.718
2.718 | de_DE.UTF-8 | 2718
2.718 | de-XX | 2718
2.718 | {{lang}} | 2.718
4.5 | de | 4.5
1,234.5 | de | 1234.5
6.02e3 | - | 6020
2e étage | - | 2
1½ cups | - | 1.5
¾ cup | - | 0.75
2 1/2 baths | - | 2.5
4/5 | - | 4
7 km | - | 7
3 m | - | 3
3m | - | 3
3M | - | 3000000
£3m | - | 3000000
1.4m followers | - | 1400000
1.2 million | - | 1200000
1.250M | - | 1250000
2.5bn | - | 2500000000
2.5B | - | 2500000000
512B | - | 512
Room 12B | - | 12
Size 10 M | - | 10
5 mn | fr | 5
16 MB | - | 16
2700K | - | 2700
45 kr | - | 45
$60k/year | - | 60000
60k-80k | - | 60000
60k to 80k | - | 60000
60k per year | - | 60000
Salary 60k | - | 60000
Followers: 12K | - | 12000
12K Aufrufe | - | 12000
10K+ bought last month | - | 10000
2M monthly listeners | - | 2000000
1.2K widgets | - | 1200
4K TV | - | 4
4k monitors | - | 4
4K/60fps | - | 4
Ultra HD 4K | - | 4
5.3K video | - | 5.3
18K gold ring | - | 18
3M tape | - | 3
2B pencil | - | 2
50 m lines | - | 50
5 lakh | - | 500000
5 L | en-IN | 5
₹5L | en-IN | 500000
1,2 Mio. | - | 1200000
2 Billionen | de | 2000000000000
12 mil | pt-BR | 12000
12 B | tr | 12000
3,4 тыс. | - | 3400
1.5万人 | - | 15000
1億2000万円 | - | 120000000
3만 5천 | - | 35000
5千克 | zh | 5
Model 15 128GB | - | 15
2021 350 | - | 2021
4 12 | - | 4
1, 2, 3 | - | 1
"""


@pytest.mark.parametrize(("text", "locale", "want"), rows(FLOATS))
def test_parse_float(text, locale, want):
    assert same(run(text, "parse_float", locale=locale), float(want))


@pytest.mark.parametrize(
    ("value", "want"),
    [
        ("1.480 Bewertungen", 1480),
        ("8.2k", 8200),
        ("-2.9", -2),
        ("9007199254740993", 9007199254740993),
        ("9" * 20, None),
        (1.125, 1),
        (True, None),
        ({"a": 1}, None),
        ("1,2,3", None),
        ("10.0.0.1", None),
    ],
)
def test_parse_int(value, want):
    assert same(run(value, "parse_int"), want)


def test_a_json_number_is_not_read_by_the_locale():
    assert run(1.125, "parse_float", locale="de") == 1.125
    assert run(1.125, "parse_price", locale="de")["amount"] == 1.125


def test_the_argument_outranks_the_page():
    assert run("2.718", {"type": "parse_float", "locale": "de"}, locale="en") == 2718
    assert run("1,659 €", {"type": "parse_price", "locale": "de-CH"})["amount"] == 1659


PRICES = """
$24 | - | 24 | USD
$24 | en-CA | 24 | CAD
24,50 $ | fr-CA | 24.5 | CAD
$24 | es-MX | 24 | MXN
$24 | es | 24 | USD
$24 | pt-BR | 24 | USD
US$24 | en-AU | 24 | USD
AU $24 | - | 24 | AUD
$24 NZD | - | 24 | NZD
CAD $24 | - | 24 | CAD
24 $ CAD | - | 24 | CAD
24 dollars | en-NZ | 24 | NZD
R$ 1.480,90 | - | 1480.9 | BRL
249 kr | sv | 249 | SEK
kr. 249,- | da | 249 | DKK
249,- kr | no | 249 | NOK
249 kr | - | 249 | -
249 kr | de | 249 | -
¥1,480 | - | 1480 | JPY
￥1,480 | zh-CN | 1480 | CNY
1,480円 | de | 1480 | JPY
3万円 | - | 30000 | JPY
Rs. 1,20,000 | en-IN | 120000 | INR
₹1.2 crore | - | 12000000 | INR
Fr. 1'480.– | de-CH | 1480 | CHF
1 480 руб. | - | 1480 | RUB
1 480 Ft | - | 1480 | HUF
R 1 480 | - | 1480 | ZAR
S/ 48.50 | - | 48.5 | PEN
١٢٠ ر.س.\u200f | - | 120 | SAR
KD 12.750 | - | 12.75 | KWD
KWD 1,250 | - | 1250 | KWD
12,750 DT | - | 12.75 | TND
1.480 € | - | 1480 | EUR
€1.480 | en | 1480 | EUR
$1,480 | de | 1480 | USD
$3.459 | en-US | 3.459 | USD
1,659 € | de | 1.659 | EUR
Rp 15.000 | en | 15000 | IDR
$0.004 | - | 0.004 | USD
$1.2 million | - | 1200000 | USD
1,5 Mio. € | - | 1500000 | EUR
45 k€ | - | 45000 | EUR
2 millions d'euros | fr | 2000000 | EUR
$1-2 million | - | 1000000 | USD
$900-1.2k | - | 900 | USD
10-20 € | - | 10 | EUR
$10-$20 | - | 10 | USD
from 10 to 20 € | - | 10 | EUR
Size 8 - $20 | - | 20 | USD
2 $18.90 | - | 18.9 | USD
25% off: £30 | - | 30 | GBP
$5 off, now $20 | - | 20 | USD
Was £40 Now £30 | - | 30 | GBP
TOP 10 from $5 | - | 5 | USD
6 ft cable, 12 € | - | 12 | EUR
500 ml 4,20 € | - | 4.2 | EUR
12/03/2024 19.90 | - | 19.9 | -
−12,50 € | - | -12.5 | EUR
€ -12,50 | - | -12.5 | EUR
($12.50) | - | -12.5 | USD
$(12.50) | - | -12.5 | USD
Price:-₹500 | - | 500 | INR
Lamp - $12 | - | 12 | USD
19€99 | - | 19.99 | EUR
$19. 99 | - | 19.99 | USD
$19.99. 12 left | - | 19.99 | USD
$12⁹⁹ | - | 12.99 | USD
$100, 20 left | - | 100 | USD
$20 B&B | - | 20 | USD
2 pack 19.90 | - | 19.9 | -
75¢ | - | 0.75 | USD
99p | - | 0.99 | GBP
12 eur | - | 12 | EUR
Free | - | 0 | -
"""


@pytest.mark.parametrize(("text", "locale", "amount", "code"), rows(PRICES))
def test_parse_price(text, locale, amount, code):
    want = {"amount": float(amount), "currency": None if code == "-" else code, "raw": text}
    assert same(run(text, "parse_price", locale=locale), want)


@pytest.mark.parametrize(
    "text",
    [
        "Free delivery",
        "Gluten-free",
        "-20%",
        "Call 555-010-0199",
        "2.5 kg",
        "Free on orders over $35",
        "€",
    ],
)
def test_no_price(text):
    assert run(text, "parse_price") is None


HOMES = (
    "en_US:USD en_GB:GBP en_CA:CAD en_AU:AUD en_IN:INR en_ZA:ZAR de_DE:EUR de_AT:EUR de_CH:CHF"
    " fr_FR:EUR fr_CA:CAD fr_CH:CHF es_ES:EUR es_MX:MXN es_AR:ARS es_CL:CLP pt_BR:BRL it_IT:EUR"
    " nl_NL:EUR sv_SE:SEK nb_NO:NOK da_DK:DKK pl_PL:PLN cs_CZ:CZK hu_HU:HUF ro_RO:RON ru_RU:RUB"
    " uk_UA:UAH tr_TR:TRY he_IL:ILS ar_EG:EGP ar_KW:KWD hi_IN:INR th_TH:THB vi_VN:VND id_ID:IDR"
    " ja_JP:JPY ko_KR:KRW zh_CN:CNY zh_TW:TWD"
)


@pytest.mark.parametrize(("locale", "code"), [home.split(":") for home in HOMES.split()])
def test_what_a_locale_writes_is_read_back(locale, code):
    chance = random.Random(locale)
    for _ in range(25):
        number = Decimal(chance.randint(-(10 ** chance.randint(1, 9)), 10**9))
        fraction = number.scaleb(-chance.randint(0, 3))
        text = format_decimal(fraction, locale=locale, numbering_system="default")
        assert run(text, "parse_float", locale=locale) == float(fraction), text
        amount = number if code in ("CLP", "HUF", "IDR", "JPY", "KRW", "VND") else number.scaleb(-2)
        text = format_currency(amount, code, locale=locale, numbering_system="default")
        price = run(text, "parse_price", locale=locale)
        assert (price["amount"], price["currency"]) == (float(amount), code), text
