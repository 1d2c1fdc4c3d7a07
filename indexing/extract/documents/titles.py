"""The titles that programs write when the author gave none."""

import re

from sitebee.indexing.extract.conventions import UNTITLED
from sitebee.indexing.text.cleaning import one_line

_NAME = (
    f"{UNTITLED}|title|unknown|none|null"
    "|document|documento|dokument|документ|文档|文書|doc|print|page|scan|scanned|image|img"
    "|slide|folie|diapositive|diapositiva|слайд|幻灯片|投影片|スライド|슬라이드"
    "|presentation|präsentation|présentation|presentación|presentazione|apresentação"
    "|презентация|演示文稿|簡報|プレゼンテーション|프레젠테이션"
    "|book|workbook|sheet|spreadsheet|mappe|classeur|книга|лист|工作簿"
)
_PROGRAM = "microsoft|office|word|excel|powerpoint|pdf|new|de|di|do"
_PLACEHOLDER = re.compile(
    rf"(?=.*(?:{_NAME}))\W*(?:(?:{_NAME}|{_PROGRAM})[\W_]*+){{1,4}}[\d\W_]*"
    r"|microsoft (?:office )?\w+ - .*|about:blank|[a-z]:\\.*|\W*"
    r"|.*\.(?:docx?|rtf|od[tsp]|pptx?|xlsx?|pdf|ps|dvi|indd|qx[dp]|cdr|pmd|tex|tiff?|jpe?g)",
    re.IGNORECASE,
)


def real_title(title: str) -> str:
    """Empty for the likes of "Slide 1", "Untitled-1" and "Microsoft Word - draft3.doc"."""
    title = one_line(title[:1000])
    return "" if _PLACEHOLDER.fullmatch(title) else title
