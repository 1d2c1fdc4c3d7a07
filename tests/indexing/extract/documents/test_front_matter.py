import pytest

from sitebee.indexing.page.fate import Fate
from tests.indexing.extract.samples import document_of, reading_of, targets_of

DRAFTS = [
    "---\ndraft: true\n---\n",
    "---\nDraft: True\n---\n",
    '---\n"draft": "yes"\n---\n',
    "---\ndraft : on  # until May\n---\n",
    "---\ndraft:\n  true\n---\n",
    "---\npublished: false\n---\n",
    "---\nPUBLISHED: 'No'\n...\n",
    "\ufeff---\r\ntitle: A\r\ndraft: true\r\n---\r\n",
    "\n--- \n\n# a comment\n\nTitle: A\ndraft: true\n---\n",
    "---\n  title: A\n  draft: true\n---\n",
    "---\ntags:\n- a\nauthor:\n  name: B\nsummary: |\n  Text\ndraft: true\n---\n",
    "+++\ndraft = true # soon\n[params]\nx = 1\n+++\n",
    "+++\r\nsummary = '''\r\n[text]\r\n'''\r\npublished=false\r\n+++\r\n",
    # Broken
    "---\ntitle: Bees: a guide\ndraft: true\n---\n",
    '---\ntitle: "open\ntags: [a\n\tdraft:true\n---\n',
    "---\ndraft: true\ndraft: false\n---\n",
    "---\ntitle: A\n\ndraft: true\n\n",
    '+++\ntitle = """open\ndraft = True\n---\n',
]
PUBLISHED = [
    "---\n---\n",
    "---\ndraft: false\npublished: true\n---\n",
    "---\ndraft: 'no'\npublished: 2024-01-01\n---\n",
    "---\n# draft: true\ndraft:\npublished:\n---\n",
    "---\ndraft: true to life\nis_draft: true\n---\n",
    "---\ncomments:\n  published: false\n---\n",
    "---\nsummary: >\n  draft: true\n  robots: noindex\n---\n",
    "---\nrobots: index, follow # not noindex\n---\n",
    "---\nrobots: 'otherbot: noindex'\n---\n",
    '+++\nsummary = """\ndraft = true\n"""\n[params]\ndraft = true\n+++\n',
    "---\ntitle: Bees: a guide\ntags: [a\n---\n",
]
NOINDEX = [
    "---\nrobots: noindex\n---\n",
    '---\nRobots: "NOINDEX, follow" # thin\n---\n',
    "---\nrobots: [noarchive, 'noindex']\n---\n",
    "---\nrobots:\n- noarchive\n- noindex\n---\n",
    "---\nrobots:\n  index: false\n  follow: true\n---\n",
    "---\nrobots: none\n---\n",
    "---\nsearch:\n  exclude: true\n---\n",
    "---\npagefind: false\n---\n",
    '+++\n[params]\nrobots = [\n  "noindex",\n]\n+++\n',
]


@pytest.mark.parametrize("front", DRAFTS)
def test_a_draft_is_not_published_however_its_front_matter_is_written(front):
    extraction = reading_of(front + "Some text.", "a.md")
    assert (extraction.fate, extraction.document) == (Fate.UNPUBLISHED, None)


@pytest.mark.parametrize("front", PUBLISHED)
def test_other_front_matter_is_only_taken_off(front):
    extraction = reading_of(front + "Some text.", "a.md")
    assert (extraction.fate, extraction.document.text) == (Fate.INDEXED, "Some text.")


@pytest.mark.parametrize("front", NOINDEX)
def test_front_matter_can_say_noindex(front):
    assert reading_of(front + "Some text.", "a.md").fate is Fate.NOINDEX


def test_front_matter_can_say_nofollow():
    assert targets_of("---\nrobots: nofollow\n---\n[Next](b.md)", name="a.md") == set()


@pytest.mark.parametrize(
    "text", ["---\n\nKept words.\n\n---\n", "---\ntitle: A\n\nKept words.", "Kept words.\n\n---\ndraft: true\n---\n"]
)
def test_rules_and_unclosed_front_matter_cost_no_text(text):
    assert "Kept words." in document_of(text, "a.md").text


@pytest.mark.parametrize(
    ("value", "title"),
    [
        ("C# basics # old", "C# basics"),
        ("Bees: a guide", "Bees: a guide"),
        ("'It''s #1'", "It's #1"),
        (r'"A \"hive\"" # old', 'A "hive"'),
        (">-\n  Two\n  lines", "Two lines"),
    ],
)
def test_the_title_is_read_as_its_author_meant(value, title):
    assert document_of(f"---\ntitle: {value}\nseo:\n  title: Other\n---\nText", "a.md").title == title


@pytest.mark.parametrize(
    ("front", "tags"),
    [
        ("---\ntags: [ops, 'a, b', C#] # old\nkeywords: hive care, ops\n---", ["ops", "a, b", "C#", "hive care"]),
        (
            "---\ntags:\n  - honey bees # old\n  - 2024\ncategory: Field notes\n---",
            ["honey bees", "2024", "Field notes"],
        ),
        ("---\ncategories: ops cache\n---", ["ops", "cache"]),
        ('+++\n[taxonomies]\ntags = [\n  "ops",\n  "cache",\n]\n+++', ["ops", "cache"]),
        ("---\ntags: []\nkeywords:\nhide:\n  - tags\n---", None),
    ],
)
def test_tags_categories_and_keywords_are_tags(front, tags):
    assert document_of(f"{front}\nText", "a.md").fields.get("tag") == tags


@pytest.mark.parametrize(
    "front",
    [
        "---\ndate: 2024-05-06 23:30:00 -0800\nlast_modified_at: '2024/6/7'\ndescription: >\n  On\n  bees\n---",
        "---\npubDate: 'May 06 2024'\nupdatedDate: 7 June 2024\nsummary: On bees\n---",
        "---\ndate: 6.5.2024\nlastmod: 7 июня 2024\ndescription: On bees\n---",
        "---\ndate:\n  created: 2024-05-06\n  updated: 2024-06-07\ndescription: On bees\n---",
        '+++\ndate = 2024-05-06T10:00:00Z\nlastmod = 2024-06-07\ndescription = "On bees"\n+++',
    ],
)
def test_front_matter_gives_dates_and_a_description(front):
    document = document_of(f"{front}\nText", "a.md")
    assert (document.published, document.modified, document.description) == ("2024-05-06", "2024-06-07", "On bees")


@pytest.mark.parametrize("date", ["01/02/2024", "2024-13-45", "soon", "0001-01-01"])
def test_a_date_that_is_unclear_is_not_guessed(date):
    assert document_of(f"---\ndate: {date}\n---\nText", "a.md").published == ""
