"""From the sign, code or word beside an amount to its ISO 4217 code."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from scrapai.processors.characters import plain
from scrapai.processors.locales import find_locale, territory_of

# What shops write, beyond the codes and Babel's signs. Case and a final dot do not matter.
# A sign listed under several codes needs the locale to choose.
_WRITTEN = """
    AED د.إ dhs درهم | AFN ؋ | ALL lek lekë | AMD ֏ դր | ARS ar$ pesos | AUD au$ | AZN ₼ ман
    BDT ৳ tk টাকা | BGN лв | BHD bd د.ب | BRL reais | BYN br руб р | CAD c$ cdn$ can$ $ca
    CHF sfr fr | CLP cl$ pesos | CNY rmb 元 | COP co$ col$ pesos | CRC ₡ | CZK kč kc
    DKK kr dkr kroner | DOP rd$ | DZD د.ج دج | EGP e£ ج.م جنيه | ETB birr br ብር
    EUR euro euros евро | GBP pounds | GEL ₾ | GHS ₵ gh₵ gh¢ | HRK kn | HUF ft forint | IDR rp
    ILS nis ש"ח ש״ח | INR rs rupees रु | IQD د.ع | IRR ﷼ ریال | ISK kr ikr | JOD jd د.أ د.ا
    JPY 円 yen jp¥ | KES ksh kshs | KHR ៛ | KRW 원 won | KWD kd د.ك | KZT ₸ тг тңг | LAK ₭
    LKR rs | LYD د.ل | MAD dh dhs د.م درهم | MDL lei | MNT ₮ | MXN mex$ pesos | MYR rm | NGN ₦
    NOK kr nkr kroner | NPR rs रु | OMR ر.ع | PEN s/ | PHP pesos | PKR rs ₨ | PLN zł zl | PYG ₲
    QAR qr ر.ق | RON lei | RSD din дин | RUB ₽ руб рубль рубля рублей р | SAR sr ر.س
    SEK kr skr kronor | SGD s$ sg$ | THB ฿ บาท baht | TND dt د.ت | TRY ₺ tl | TWD 元
    TZS tsh | UAH ₴ грн | UGX ush | USD us$ u$s $us | UYU $u | UZS so'm сум
    VND đ vnđ | XAF fcfa | XOF fcfa cfa | ZAR r rand | BTC ₿
"""
# Shared signs that have one usual meaning where the locale gives them no other.
_USUAL = {"руб": "RUB", "р": "RUB", "lei": "RON", "元": "CNY", "fr": "CHF"}
# Codes and signs that are also everyday words or units. Any other currency in the text wins.
_WORDS = frozenset(
    "all amd bam bob cop cup dop gel mad mop pen php ron rub sos top try"  # noqa: SIM905
    " r р fr ft kn br sr dt din won pounds".split()
)
# Only the codes that shops really write so are taken in lower case: "5 cup" is no price.
_LOWER_CASE = ("usd", "eur", "gbp", "chf", "pln", "czk", "sek", "nok", "dkk", "huf", "vnd", "ron")
_LETTER = r"A-Za-zÀ-ÖØ-öø-ӿ\u0600-\u06ff"


class Sign(NamedTuple):
    start: int
    end: int
    code: str | None
    """None for a sign that several currencies share."""
    is_code: bool
    is_word: bool


class Currencies:
    """The currency signs as one locale reads them."""

    def __init__(self, tag: str | None) -> None:
        self.home: str | None = None
        self._codes, shared = _everywhere()
        self._signs = {
            sign: next(iter(codes)) if len(codes) == 1 else _USUAL.get(sign)
            for sign, codes in shared.items()
        }
        if (locale := find_locale(tag)) and (territory := territory_of(locale)):
            from babel.numbers import get_territory_currencies

            self.home = next(iter(get_territory_currencies(territory)), None)
            own = [sign for sign, codes in shared.items() if self.home in codes]
            for speaker in filter(None, (locale, find_locale(_main_tag(territory)))):
                own.append(_key(speaker.currency_symbols.get(self.home, "¤")))
            if self.home:
                self._signs |= dict.fromkeys(own, self.home)
        self.dollar = self._signs["dollar"] = self._signs["dollars"] = self._signs["$"]

        signs = sorted(self._signs.keys() | {c.lower() for c in self._codes}, key=len, reverse=True)
        known = "|".join(re.escape(sign).replace(r"\$", r" ?\$", sign[0] != "$") for sign in signs)
        edge = rf"(?:(?<![{_LETTER}])|(?![{_LETTER}]))"
        self._before = re.compile(rf"{edge}({known})[.:]?\s{{0,20}}[-−(]?\Z", re.I)
        self._after = re.compile(rf"(?:[.,:] ?-{{1,2}})?\s{{0,20}}(?:de |d')?({known}){edge}", re.I)

    def before(self, text: str, at: int) -> Sign | None:
        # Trying every sign at every place is slow, so start at the last two words.
        window = text[max(at - 30, 0) : at]
        words = window.rsplit(None, 2)
        skipped = len(words[0]) if len(words) == 3 else 0
        return self._sign(self._before.search(text, at - len(window) + skipped, at))

    def after(self, text: str, at: int) -> Sign | None:
        return self._sign(self._after.match(text, at))

    def _sign(self, match: re.Match[str] | None) -> Sign | None:
        if not match:
            return None
        written, key = match[1], _key(match[1])
        is_code, is_word = key.upper() in self._codes, key in _WORDS
        if is_code and not written.isupper() and key not in _LOWER_CASE:
            return None
        code = key.upper() if is_code else self._signs.get(key)
        return Sign(*match.span(1), code, is_code, is_word)


def _key(sign: str) -> str:
    return plain(sign).lower().replace(" ", "").rstrip(".")


def _main_tag(territory: str) -> str | None:
    from babel.core import get_global

    tag: str | None = get_global("likely_subtags").get(f"und_{territory}")
    return tag


@cache
def _everywhere() -> tuple[frozenset[str], dict[str, set[str]]]:
    from babel import Locale
    from babel.numbers import list_currencies

    codes = list_currencies() - {"XXX", "XTS"}
    signs: dict[str, set[str]] = {}
    for code, sign in Locale("en").currency_symbols.items():
        if code in codes:
            signs.setdefault(_key(sign), set()).add(code)
    for entry in re.split(r"[|\n]", _WRITTEN.strip()):
        code, *written = entry.split()
        codes.add(code)
        for sign in written:
            signs.setdefault(sign, set()).add(code)
    return frozenset(codes), signs


currencies = lru_cache(maxsize=64)(Currencies)
