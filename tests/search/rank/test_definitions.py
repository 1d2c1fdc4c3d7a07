"""A name opens its definition, in the markup of each common generator."""

from sitebee import Searcher
from tests.conftest import BASE
from tests.search.pages import filler


def entry(name, inside=""):
    return f"<dl><dt id={name}>{name.rpartition('.')[2]}(x)<dd><p>{filler(name, 9)}{inside}</dl>"


def member(anchor, heading):
    return f"<section><h3 id='{anchor}'>{heading}</h3><p>{filler(anchor, 9)}</section>"


MENTIONS = "json.dumps json.dump send_file json.Encoder TreeMap.put Eigen::LLT::info boost::units::kilogram " * 9
PAGES = {
    "json.html": "<title>json</title><h1 id=top>json</h1><p>Start with json.dumps, as json.dumps is best."
    + "".join(map(entry, ["json.dump", "json.dumps", "json.encoder", "json.send_file"]))
    + entry("json.Encoder", f"{entry('json.Encoder.encode')}<p>An encoder is thrifty.")
    + "<p>Epilogue of the module.",
    "changes.html": f"<title>Changes to json.dumps and send_file</title><h2 id=v2>send_file and more</h2><p>{MENTIONS}",
    "java/util/TreeMap.html": "<title>TreeMap</title><h1>Class TreeMap</h1><p>java.util. See TreeMap.put."
    + member("putAll(java.util.Map)", "putAll")
    + member("put(K,V)", "put"),
    "classLLT.html": "<title>Eigen: Eigen::LLT&lt; M, Up &gt; Class Template Reference</title><p>Call Eigen::LLT::info."
    + member("adb1295e7", "◆ info() [1/2]"),
    "kilogram.html": "<title>Global kilogram</title><h2>Global kilogram</h2><p>boost::units::kilogram — A mass",
    "ls.html": f"<title>LS(1)</title><h1>LS(1)</h1><p>ls lists a folder. {filler('ls')}",
    "ftp.html": f"<title>FTP(1)</title><p>Use ls, as ls is short.{entry('ls')}",
}
OPENS = {
    "json.dumps": "json.html#json.dumps",
    "json.dump": "json.html#json.dump",
    "json.dumps()": "json.html#json.dumps",
    "JSON.Dumps": "json.html#json.dumps",
    "json.Encoder": "json.html#json.Encoder",
    "json.encoder": "json.html#json.encoder",
    "Encoder.encode": "json.html#json.Encoder.encode",
    "send_file type:html": "json.html#json.send_file",
    "TreeMap.put": "java/util/TreeMap.html#put(K,V)",
    "TreeMap#put": "java/util/TreeMap.html#put(K,V)",
    "java.util.TreeMap.put": "java/util/TreeMap.html#put(K,V)",
    "Eigen::LLT::info": "classLLT.html#adb1295e7",
    "Eigen::LLT": "classLLT.html",
    "boost::units::kilogram": "kilogram.html",
    "`json.dumps`": "json.html#json.dumps",
    "json.dumps(obj, indent=2)": "json.html#json.dumps",
    "ls": "ls.html",
}


def test_a_name_opens_its_definition_and_not_a_mention(sitebee):
    sitebee.index(PAGES)
    with Searcher(sitebee.data) as searcher:
        assert {name: searcher.search(name).hits[0].link.removeprefix(BASE) for name in OPENS} == OPENS


def test_a_name_among_other_words_opens_its_entry(sitebee):
    sitebee.index(PAGES)
    [link] = [hit.link for hit in sitebee.search("start with json.dumps?").hits if "json.html" in hit.url]
    assert link == f"{BASE}json.html#json.dumps"


def test_the_text_after_an_entry_belongs_to_what_encloses_it(sitebee):
    sitebee.index(PAGES)
    with Searcher(sitebee.data) as searcher:
        for word, anchor, section in (("thrifty", "json.Encoder", "Encoder(x)"), ("Epilogue", "top", "")):
            [hit] = searcher.search(word).hits
            assert (hit.anchor, hit.section) == (anchor, section)
            assert word in searcher.page(hit.url).section(hit.anchor)
