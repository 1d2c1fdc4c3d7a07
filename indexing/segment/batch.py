"""Analyse a batch of pages into postings and forward data, whichever engine will hold them."""

from array import array
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate

import numpy as np

from sitebee.indexing.page.content import Content
from sitebee.indexing.page.fields import labels_of
from sitebee.indexing.page.masks import mask_of
from sitebee.indexing.runtime.arrays import Array
from sitebee.indexing.segment.columns import COLUMNS, LABELS, LENGTHS, PAGE_NUMBERS, labels_of_page, numbers_of_page
from sitebee.indexing.segment.forward import FIELD_SEPARATOR, Forward, PassageWriter
from sitebee.indexing.segment.inversion import Inverted, TokenStream
from sitebee.indexing.segment.name_table import NameWriter
from sitebee.indexing.segment.page import IndexPage
from sitebee.indexing.segment.passages import PageLayout, lay_out
from sitebee.indexing.segment.places import AT_ANCHOR, FAR_FROM_ANCHOR, IN_ROW, SCREEN
from sitebee.indexing.segment.quantities import quantities_of, with_currency
from sitebee.indexing.segment.sections import SectionWriter
from sitebee.indexing.text.words import latin_stemmer

_STORED_TITLE = "\0"  # spares a directory a second copy of every title


def analyse_batch(pages: Iterable[IndexPage]) -> tuple[Inverted, Forward]:
    """Holds no page longer than it takes to read it."""
    stream, passages, sections, names = TokenStream(), PassageWriter(), SectionWriter(), NameWriter()
    rows, labels = array("q"), [dict[str, int]() for _ in LABELS]
    hidden, far, row_starts, anchored, rests = list[int](), list[int](), list[int](), list[int](), list[str]()
    field_numbers, field_values = dict[str, int](), array("i")
    amounts, forms = array("d"), array("H")
    passage_total = 0
    for page in pages:
        language, layout = latin_stemmer(page.language), lay_out(page)
        fields = with_currency(layout.fields, page.language)
        field_labels = labels_of(fields)
        field_values.extend([field_numbers.setdefault(label, len(field_numbers)) for label in field_labels])
        for name in fields:
            for amount, form in quantities_of(fields, name, page.language):
                amounts.append(amount)
                forms.append(form)
        stream.add(layout, language)
        title = mask_of(page.site_id, page.site_url).text(page.title)
        records = [f"{page.url}{FIELD_SEPARATOR}{title}"]
        rest = [_STORED_TITLE if layout.own_title == title else layout.own_title, *(text for _, text in layout.labels)]
        for section in layout.sections:
            texts = section.passages
            if section.is_row:
                row_starts.append(passage_total + len(records))
            if not (section.label or section.distance):
                anchored.append(passage_total + len(records))
            if section.distance + sum(map(len, texts)) > SCREEN:
                near = bisect_right(list(accumulate(map(len, texts), initial=section.distance)), SCREEN)
                far += range(passage_total + len(records) + near, passage_total + len(records) + len(texts))
            if unquoted := section.hidden:
                hidden += (passage_total + len(records) + at for at in unquoted)
                rest += (texts[at] for at in unquoted)
                texts = ["" if at in unquoted else text for at, text in enumerate(texts)]
            records += map((section.anchor + FIELD_SEPARATOR).__add__, texts)
        passages.add(records)
        rests.append(" ".join(rest))
        if page.content:
            sizes = [(section.label, len(section.passages), section.links) for section in layout.sections]
            sections.add_page(layout.name, layout.card, sizes)
        else:
            sections.add_bare_title()
        passage_total += len(records)
        names.add(layout, language)
        rows.fromlist(numbers_of_page(page, layout, len(records), len(field_labels)))
        rows.fromlist([seen.setdefault(own, len(seen)) for seen, own in zip(labels, labels_of_page(page), strict=True)])
    name_table = names.table()
    del names
    inverted = stream.invert()

    names_in_row = (*PAGE_NUMBERS, *LABELS)
    made: dict[str, Array] = dict(zip(names_in_row, np.reshape(rows, (-1, len(names_in_row))).T.copy(), strict=True))
    made |= sections.columns() | {name: getattr(inverted, lengths) for name, lengths in LENGTHS.items()}
    made["field_values"], made["passage_length"] = np.asarray(field_values), inverted.passage_lengths
    made["field_amount"], made["field_form"] = np.asarray(amounts).view(np.int64), np.asarray(forms)
    made["passage_is_hidden"] = np.bincount(np.array(hidden, int), minlength=passage_total)
    made["passage_place"] = np.zeros(passage_total, np.uint8)
    made["passage_place"][far] = FAR_FROM_ANCHOR
    made["passage_place"][row_starts] |= IN_ROW
    made["passage_place"][anchored] |= AT_ANCHOR
    columns = {name: made[name] for name in COLUMNS}
    lists = dict(zip(LABELS, map(list, labels), strict=True)) | {"field_values": list(field_numbers)}
    return inverted, Forward.of(columns, lists, inverted.spellings, passages, name_table, inverted.occurrences, rests)


def words_of(forward: Forward, docs: Iterable[int]) -> Counter[str]:
    """What these pages added to their segment's spellings."""
    stream, starts = TokenStream(), [0, *forward.column("passage_count").cumsum().tolist()]
    for doc in docs:
        title, *texts = forward.texts(starts[doc], starts[doc + 1])
        words = " ".join([forward.rest(doc).replace(_STORED_TITLE, title, 1), *texts])
        stream.add(PageLayout(words, Content()), latin_stemmer(""))
    return stream.invert().spellings
