"""What the crawler has to say of runs and pages, in the words of /admin and in the owner's language."""

import re
from functools import cache
from typing import NamedTuple

from sitebee.crawler.causes import SHELL, Vocabulary, causes_of
from sitebee.indexing.store.runs import Run
from sitebee.web.display import readable_url
from sitebee.web.wording import Wording, wording_in

_BLANK = re.compile(r"\\{(\w+)\\}")  # in an escaped pattern
_URL = re.compile(r"https?://\S+")


class Said(NamedTuple):
    text: str
    language: str


class Explanations:
    def __init__(self, say: Wording) -> None:
        self.say = say
        self._reasons: dict[str, str] = say.messages["reasons"]
        self._with_blanks: list[tuple[re.Pattern[str], str]] = [
            (re.compile(_BLANK.sub(r"(?P<\1>.+?)", re.escape(english))), own)
            for english, own in self._reasons.items()
            if "{" in english
        ]
        templates = {**SHELL.templates, **say.messages["causes"]}
        self._vocabulary = Vocabulary(templates, say.number, say.plural_class, self._worded)

    def of_run(self, run: Run) -> Said:
        """One from an earlier release has only the shell's text, and one from a later may have codes that we lack."""
        try:
            said = [self._vocabulary.word(cause) for cause in causes_of(run.causes)]
        except KeyError:
            said = []
        return Said(_readable(" ".join(said)), self.say.language) if said else Said(run.message, "en")

    def reason(self, english: str) -> Said:
        """A page's fate or its detail. These are stored in English, and some quote a server or a parser."""
        text = self._worded(english)
        return Said(_readable(text), "en" if text == english else self.say.language)

    def _worded(self, english: str) -> str:
        return self._known(english) or "; ".join(self._known(part) or part for part in english.split("; "))

    def _known(self, english: str) -> str | None:
        if english in self._reasons:
            return self._reasons[english]
        for pattern, own in self._with_blanks:
            if found := pattern.fullmatch(english):
                blanks = found.groupdict().items()
                return own.format_map({k: self._worded(v) if k.endswith("reason") else v for k, v in blanks})
        return None


def _readable(text: str) -> str:
    return _URL.sub(lambda url: readable_url(url[0]), text)


@cache
def explanations_in(language: str) -> Explanations:
    return Explanations(wording_in(language, "admin", "admin/site", "admin/causes"))
