"""Takes markup out of text. An HTML parser would also take `<The Hobbit>`, so tags are told by their names."""

import html
from collections.abc import Callable
from html.entities import html5

import polars as pl

BLOCKS = (
    "article|aside|blockquote|body|br|center|dd|div|dl|dt|figcaption|figure|footer|h[1-6]|head|header|hr|html|li|"
    "ol|p|pre|section|table|tbody|td|tfoot|th|thead|tr|ul"
)
INLINE = (
    "a|abbr|audio|b|big|button|cite|code|del|em|embed|font|form|i|iframe|img|input|ins|label|link|mark|meta|nobr|"
    "noscript|o:p|object|param|q|s|script|small|source|span|spoiler|strike|strong|style|sub|sup|tt|u|video|wbr"
)
_SPACE = r"[ \t\r\n]"
_VALUE = r"""(?:"[^"<]*"|'[^'<]*'|[^ \t\r\n"'<>]+)"""
_NAME = r"[a-z][a-z0-9_:-]*"
_ATTRIBUTE = rf"{_NAME} ?= ?{_VALUE}"
_QUOTED_ATTRIBUTE = rf"""{_NAME}=(?:"[^"<]*"|'[^'<]*')"""


def _tag(names: str) -> str:
    """A whole tag, one that the end of the text cuts off, or one that lost its `>`. Words after the name make it a
    tag only if one of them is given a value: `<A Tale of Two Cities>` and `a <b and c> d` are text."""
    attributes = rf"(?:{_SPACE}+{_NAME})*{_SPACE}+{_ATTRIBUTE}(?:[ \t\r\n;,]*(?:{_ATTRIBUTE}|{_NAME}))*"
    whole = rf"</?(?:{names})(?:{attributes})?{_SPACE}*/?{_SPACE}*>"
    at_end = rf"""<(?:{names})(?:{_SPACE}+{_ATTRIBUTE})*{_SPACE}+{_NAME}=(?:"[^"<>]*|'[^'<>]*)$"""
    known = rf"<(?:{names}){_SPACE}+(?:href|src|class|style|id)(?:=[^ <>]*)?$|</(?:{names})$"
    unclosed = rf"<(?:{names})(?:{_SPACE}+{_QUOTED_ATTRIBUTE})+(?:{_SPACE}+{_NAME}=?$|{_SPACE}*/$)?"
    return rf"(?i:{whole}|{at_end}|{known}|{unclosed})"


HIDDEN = r"(?is)<script\b[^<>]*>.*?</script\s*>|<style\b[^<>]*>.*?</style\s*>|<!--.*?-->|<!doctype [^<>]*>"
BREAK = rf"(?:{_SPACE}*(?:{_tag(BLOCKS)}|(?i:<(?:br|div)(?: ?/)?$)))+{_SPACE}*"
TAG = rf"{_tag(INLINE)}|(?i:<(?:span|img|strong)$)"
PLAIN_BREAKS = r"(?: *<br ?/?>)+ *"
ENTITY = r"&(?:[a-zA-Z][a-zA-Z0-9]{1,31}|#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6});"
SPOILER = r"\(view spoiler\)\[|\(hide spoiler\)\]"
INVISIBLE = r"\x1b\[[0-9;]*[a-zA-Z]|[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\u00ad\u200b\ufeff]"
UNUSUAL = r"[\x00-\x08\x0b-\x1f\x7f-\xa0\u00ad\u200b\u202f\ufeff\p{M}\u1100-\u11ff]"
# Text that was escaped twice shows new entities or tags once the first are gone.
MAX_ROUNDS = 5


def clean_text(texts: pl.Series) -> pl.Series:
    """Plain text in one Unicode form, with "" for none. Cleaning it again changes nothing."""
    return _where(texts.fill_null(""), rf"[<&]|spoiler\)|{UNUSUAL}", _clean).str.strip_chars()


def _clean(texts: pl.Series, rounds: int = MAX_ROUNDS) -> pl.Series:
    texts = _where(texts, UNUSUAL, _without_oddities).str.replace_all(PLAIN_BREAKS, "\n")
    return _where(texts, rf"<[a-zA-Z/!]|{ENTITY}|spoiler\)", lambda marked: _without_markup(marked, rounds))


def _without_markup(texts: pl.Series, rounds: int) -> pl.Series:
    plain = _where(texts, "<[a-zA-Z/!]", _without_tags).str.replace_all(SPOILER, "")
    entities = plain.str.extract_all(ENTITY).explode().drop_nulls().unique()
    known = {entity: html.unescape(entity) for entity in entities if entity[1] == "#" or entity[1:] in html5}
    plain = plain.str.replace_many(known) if known else plain
    return plain if rounds == 1 or plain.equals(texts) else _clean(plain, rounds - 1)


def _without_tags(texts: pl.Series) -> pl.Series:
    return (
        texts.str.strip_chars_end().str.replace_all(HIDDEN, " ").str.replace_all(BREAK, "\n").str.replace_all(TAG, "")
    )


def _without_oddities(texts: pl.Series) -> pl.Series:
    texts = texts.str.replace_all(INVISIBLE, "").str.replace_all(r"\r\n|[\r\x0b\x0c\x85]", "\n")
    return texts.str.replace_all(r"[\xa0\u202f]", " ").str.normalize("NFC")


def _where(texts: pl.Series, pattern: str, change: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Change only the texts that match, since most need nothing."""
    matching = texts.str.contains(pattern)
    if not matching.any():
        return texts
    places = matching.cast(pl.Int64).cum_sum() - 1
    return change(texts.filter(matching)).gather(places.clip(0)).zip_with(matching, texts)


def with_headline(headlines: pl.Series, texts: pl.Series) -> pl.Series:
    """The headline as the review's first sentence, unless the review starts with it anyway."""
    headline, text = pl.col("headline"), pl.col("text")
    stop = pl.when(headline.str.contains(r"[.!?…:。！？]$")).then(pl.lit(" ")).otherwise(pl.lit(". "))
    whole = (
        pl.when(text == "")
        .then(headline)
        .when(text.str.starts_with(headline.str.strip_suffix("...").str.strip_chars_end()))
        .then(text)
        .otherwise(pl.concat_str(headline, stop, text))
    )
    return pl.DataFrame({"headline": headlines, "text": texts}).select(whole).to_series()
