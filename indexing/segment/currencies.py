"""The currencies that amounts are kept apart by. None is converted into another."""

import re
from collections import Counter

# Each of these signs is used for several currencies.
_SHARED = {
    "$": "USD CAD AUD NZD SGD HKD TWD MXN ARS CLP COP UYU BRL",
    "¥": "CNY JPY",
    "kr": "SEK NOK DKK ISK",
    "Rs": "INR PKR LKR NPR MUR",
}
_ISO_CODES = """
AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD BTN BWP BYN BZD CAD CDF CHF CLP CNY
COP CRC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP GEL GHS GIP GMD GNF GTQ GYD HKD HNL HTG HUF IDR ILS INR
IQD IRR ISK JMD JOD JPY KES KGS KHR KMF KPW KRW KWD KYD KZT LAK LBP LKR LRD LSL LYD MAD MDL MGA MKD MMK MNT MOP MRU MUR
MVR MWK MXN MYR MZN NAD NGN NIO NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR RON RSD RUB RWF SAR SBD SCR SDG SEK SGD
SHP SLE SOS SRD SSP STN SYP SZL THB TJS TMT TND TOP TRY TTD TWD TZS UAH UGX USD UYU UZS VES VND VUV WST XAF XCD XCG XOF
XPF YER ZAR ZMW ZWG
"""
_OTHER = "¤"  # for a sign that is not listed here
# An index keeps a currency by its place here, so add new ones at the end.
CURRENCIES = (*_SHARED, _OTHER, "¢", *_ISO_CODES.split())
_SPELLINGS = {
    "USD": "us$ 美元", "CAD": "c$ ca$", "AUD": "a$ au$", "NZD": "nz$", "SGD": "s$", "HKD": "hk$", "TWD": "nt$",
    "MXN": "mx$", "BRL": "r$", "EUR": "€ euro euros евро 欧元", "GBP": "£", "RUB": "₽ р руб рубль рубля рублей rur",
    "CNY": "元 rmb cn¥", "JPY": "円 日元 jp¥", "INR": "₹", "UAH": "₴ грн", "KZT": "₸ тг тенге", "PLN": "zł",
    "CZK": "kč", "KRW": "₩", "TRY": "₺", "ILS": "₪", "VND": "₫", "THB": "฿", "PHP": "₱", "NGN": "₦",
    "GEL": "₾", "AZN": "₼",
}  # fmt: skip
_ENGLISH_NAMES = {
    "$": "dollar peso", "RUB": "ruble rouble", "GBP": "pound", "CNY": "yuan renminbi", "JPY": "yen", "Rs": "rupee",
    "CHF": "franc", "UAH": "hryvnia", "KZT": "tenge", "PLN": "zloty", "KRW": "won", "TRY": "lira", "ILS": "shekel",
    "THB": "baht", "kr": "krona kronor krone kroner",
}  # fmt: skip
_BY_SPELLING = {currency.lower(): currency for currency in CURRENCIES}
_BY_SPELLING |= {spelling: code for code, own in _SPELLINGS.items() for spelling in own.split()}
_BY_SPELLING |= {name + end: code for code, own in _ENGLISH_NAMES.items() for name in own.split() for end in ("", "s")}
_NAME = re.compile(r"[A-Za-z]{0,3}([$¢£¥\u20a0-\u20bf฿])|[欧美日]?[元円]|[^\W\d]+").match


def currency_of(text: str) -> str:
    """That a text begins with, as in €/kg. Empty if there is none."""
    if not (found := _NAME(text)):
        return ""
    return _BY_SPELLING.get(found[0].lower()) or (_BY_SPELLING.get(found[1], _OTHER) if found[1] else "")


def may_mean(written: str, currency: str) -> bool:
    return written == currency or currency in _SHARED.get(written, "").split()


def is_ambiguous(written: str) -> bool:
    return not written or written in _SHARED


def grouped(counts: Counter[str]) -> list[list[str]]:
    """Those that stand for one currency, the commonest first. A shared sign joins the commonest that it may mean."""
    by_count = sorted(counts, key=lambda currency: (-counts[currency], currency))
    groups = [[currency] for currency in by_count if currency not in _SHARED]
    for sign in filter(_SHARED.__contains__, by_count):
        if own := next((group for group in groups if may_mean(sign, group[0])), None):
            own.append(sign)
        else:
            groups.append([sign])
    return sorted(groups, key=lambda group: -sum(map(counts.__getitem__, group)))
