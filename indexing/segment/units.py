"""The units that are converted into one another."""

from typing import Literal, NamedTuple

Measure = Literal["mass", "length", "volume", "digital", "duration", "power"]


class Unit(NamedTuple):
    symbol: str
    measure: Measure
    name: str  # with the measure, its name in the Unicode CLDR
    size: float  # in the unit of its measure whose size is 1
    spellings: str  # further ones, in lower case


# An index keeps a unit by its place here, so add new ones at the end.
UNITS = (
    Unit("mg", "mass", "milligram", 0.001, "мг 毫克"),
    Unit("g", "mass", "gram", 1, "gr gramme grammes г гр грамм грамма граммов 克"),
    Unit("kg", "mass", "kilogram", 1000, "kgs kilo kilos кг 千克 公斤"),
    Unit("t", "mass", "tonne", 1e6, "т тонна тонны тонн 吨"),
    Unit("oz", "mass", "ounce", 28.349523125, ""),
    Unit("lb", "mass", "pound", 453.59237, "lbs"),
    Unit("mm", "length", "millimeter", 0.001, "millimetre millimetres мм 毫米"),
    Unit("cm", "length", "centimeter", 0.01, "centimetre centimetres см 厘米"),
    Unit("m", "length", "meter", 1, "metre metres м метр метра метров 米"),
    Unit("km", "length", "kilometer", 1000, "kilometre kilometres км 千米 公里"),
    Unit("in", "length", "inch", 0.0254, 'inches " ” ′′ дюйм дюйма дюймов 英寸'),
    Unit("ft", "length", "foot", 0.3048, "feet"),
    Unit("mi", "length", "mile", 1609.344, ""),
    Unit("ml", "volume", "milliliter", 0.001, "millilitre millilitres мл 毫升"),
    Unit("cl", "volume", "centiliter", 0.01, ""),
    Unit("l", "volume", "liter", 1, "litre litres л литр литра литров 升"),
    Unit("kB", "digital", "kilobyte", 1, "кб"),
    Unit("MB", "digital", "megabyte", 1e3, "мб"),
    Unit("GB", "digital", "gigabyte", 1e6, "гб"),
    Unit("TB", "digital", "terabyte", 1e9, "тб"),
    Unit("s", "duration", "second", 1, "sec secs сек 秒"),
    Unit("min", "duration", "minute", 60, "mins мин минута минуты минут 分钟"),
    Unit("h", "duration", "hour", 3600, "hr hrs ч час часа часов 小时"),
    Unit("days", "duration", "day", 86_400, "дн день дня дней 天"),
    Unit("weeks", "duration", "week", 604_800, "нед неделя недели недель 周"),
    Unit("months", "duration", "month", 2_629_800, "мес месяц месяца месяцев 个月"),
    Unit("years", "duration", "year", 31_557_600, "yr yrs год года лет 年"),
    Unit("W", "power", "watt", 1, "вт 瓦"),
    Unit("kW", "power", "kilowatt", 1000, "квт 千瓦"),
)
BY_SYMBOL = {unit.symbol: unit for unit in UNITS}
_BY_SPELLING = {
    spelling: unit
    for unit in UNITS
    for spelling in (unit.symbol.lower(), unit.name, f"{unit.name}s", *unit.spellings.split())
}
_OTHER_MEANINGS = ("G", "M", "T", "S", "H")  # as in 5G and 3M


def unit_of(text: str) -> Unit | None:
    return None if text in _OTHER_MEANINGS else _BY_SPELLING.get(text.lower().removesuffix("."))


def rounded(amount: float) -> float:
    """Without the error that a conversion leaves, so that 1.1 kg is exactly 1100 g."""
    return float(f"{amount:.14g}")
