"""Telling how text is encoded."""

import codecs
import re
from itertools import islice

import charset_normalizer

# UTF-32 comes first because its little-endian mark begins with that of UTF-16.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_WESTERN = "cp1252"
# A table has too few words for statistics to tell these apart, but its letters must fit a language.
_ALPHABETS = {
    _WESTERN: "äöüßé àâçéèêëîïôùûüœ áéíñóúü áàâãçéêíóôõú àèéìòù åäöé æøåé",
    "cp1250": "ąćęłńóśźż áčďéěíňóřšťúůýžäľĺôŕ áéíóöőúüű ăâîşţ čćđšž",
    "cp1254": "çğıöşüâî\u0307i",
    "cp1257": "ąčęėįšųūž āčēģīķļņšūž",
}
_SIGNS = set("€£¥°§²©®–—‘’“”„«»…·×¿¡ºª\u00a0")
# Those that spreadsheets save in. Among all that exist, some odd one would often read as well.
_USUAL = [
    *(f"cp{page}" for page in (1250, 1251, 1253, 1255, 1256, 874, 932, 949, 950, 850)),
    *("gb18030", "euc_jp", "koi8_r", "mac_roman", "iso8859_2"),
]
_FOREIGN_WORD = re.compile(rb"[A-Za-z]{0,20}[\x80-\xff][^\r\n,;\t\"]{0,80}")
_WORDS_SAMPLED = 5000


def evident_encoding(content: bytes) -> str | None:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if content.startswith(mark):
            return encoding
    # In UTF-16, the other byte of every separator and digit is zero.
    even = content[0:400:2].count(0)
    odd = content[1:400:2].count(0)
    if max(even, odd) > 4 * min(even, odd) + 2:
        return "utf-16-be" if even > odd else "utf-16-le"
    try:
        content.decode()
    except UnicodeDecodeError:
        return None
    return "utf-8"


def guess_encoding(content: bytes) -> str:
    found = islice(_FOREIGN_WORD.finditer(content), _WORDS_SAMPLED)
    words = b" ".join(dict.fromkeys(each[0] for each in found))
    if not re.search(rb"[\x80-\xff]{4}", words):  # so the script is Latin
        for encoding, alphabets in _ALPHABETS.items():
            if any(_letters(words, encoding) <= set(each) for each in alphabets.split()):
                return encoding
        if all(map(str.isalpha, _letters(words, _WESTERN))):
            return _WESTERN
    match = charset_normalizer.from_bytes(words, cp_isolation=_USUAL).best()
    return match.encoding if match else _WESTERN


def _letters(words: bytes, encoding: str) -> set[str]:
    text = words.decode(encoding, "replace").lower()
    return {each for each in text if not each.isascii()} - _SIGNS
