"""What site generators, highlighters and other search tools publish as their conventions."""

import re
from typing import NamedTuple

# Authors' marks. The first of each kind is our own.
IGNORE_MARKS = (
    "[data-sitebee-ignore]",
    "[data-pagefind-ignore]",
    "[data-search-exclude]",  # Material for MkDocs
    "[data-docsearch-exclude]",
    "[data-elastic-exclude]",
    "[data-swiftype-index=false]",
    "[data-noindex]",
)
SECTION_MARKS = "[data-sitebee-ignore],[data-search-exclude]"  # on a heading, these cover its section
BODY_MARKS = ("[data-sitebee-body]", "[data-pagefind-body]")
IGNORE_TAG = "noindex"  # Yandex
# Comments that switch indexing off and on: Yandex, ht://Dig, Google Search Appliance and Zoom.
OFF_COMMENT = r"noindex|htdig_noindex|googleoff: ?(?:index|all)|ZOOMSTOP"
ON_COMMENT = r"/noindex|/htdig_noindex|googleon: ?(?:index|all)|ZOOMRESTART"

# Each selector from here on ends in a class, and is tried only on pages that have that class.
DECORATION = (
    *(".robots-nocontent", ".no-search"),  # authors' marks of Yahoo and Sphinx
    *(".mw-editsection", ".editsection", ".mw-jump-link", ".mw-cite-backlink", ".printfooter"),  # MediaWiki
    *(".viewcode-link", ".viewcode-back"),  # Sphinx
    *(".md-content__button", ".md-source-file", ".md-feedback", ".md-top", ".md-skip"),  # Material for MkDocs
    *(".theme-edit-this-page", ".theme-doc-toc-mobile", ".theme-doc-version-badge", ".theme-doc-version-banner"),
    *("[class*=language-] > span.lang", ".VPSkipLink"),  # VitePress
    *(".skip-link", ".skip-to-content"),
    ".katex-mathml + .katex-html",
    *(".MathJax_Preview", "span.MathJax", ".MathJax_Display", ".MathJax_SVG", ".MathJax_CHTML"),  # MathJax 2
)
# These go only if they hold nothing but numbers.
LINE_NUMBERS = (
    *(".linenos", ".lineno", ".linenodiv"),  # Pygments, Doxygen
    *("pre .ln", "pre .lnt"),  # Chroma, docutils
    *(".rouge-gutter", ".gutter", ".hljs-ln-numbers", ".crayon-nums", ".blob-num", ".source-line-no"),
    *(".line-numbers-rows", ".line-numbers-wrapper", ".line-numbers", ".line-number", ".linenumber", ".linenum"),
    *(".src-line-numbers", ".example-line-numbers", ".CodeMirror-linenumber", ".cm-lineNumbers"),
)
# With inline styles, Pygments, Chroma and others set a line's number apart by these. No token of code has them.
LINE_NUMBER_STYLE = re.compile(r"user-select: ?none|padding|margin|text-align: ?right", re.IGNORECASE)
# Icon fonts that draw a word, such as "home", as a picture.
ICON_CLASS = re.compile(
    r"^(?:material-(?:icons|symbols)(?:-(?:outlined|round|rounded|sharp|two-tone))?|google-(?:symbols|material-icons))$"
)
ICON_TAGS = ("mat-icon", "md-icon")
CODE_CONTAINERS = ("div.fragment",)  # Doxygen's code blocks, which have a <div> for each line
PERMALINK_SIGNS = frozenset({"¶", "#", "§", "🔗", "⚓︎", "\uf0c1", "[edit]", "[source]"})
CODE_LANGUAGE = re.compile(r"(?:^|\s)(?:language-|lang-|highlight-(?:source-)?|brush: ?|sourceCode )([\w+#.-]{1,30})")
NO_LANGUAGE = frozenset({"default", "none", "text", "plaintext", "plain", "txt"})

FOOTNOTES = "[role=doc-endnotes],[role=doc-footnote],[class*=footnote i],[class*=endnote i],[id*=footnote i],li[id^=fn]"
UNTITLED = (
    "untitled|no title|sans titre|sans nom|unbenannt(?:es)?|ohne titel|sin título|sem título|senza titolo"
    "|без названия|без имени|безымянный|无标题|未命名|無題"
)
# What editors and project templates write into a new page.
PLACEHOLDER_TITLE = re.compile(
    rf"(?:(?:documento?|документ) )?(?:{UNTITLED})(?: ?(?:document|page|dokument|документ|文档|ドキュメント))?[\W\d]*"
    r"|document|(?:page |insert )?title(?: here)?|(?:new page|новая страница)(?: \d+)?"
    r"|(?:react|vite|vue|create next) app|vite \+ \w+(?: \+ ts)?",
    re.IGNORECASE,
)

BREADCRUMB_CLASS = re.compile(r"bread-?crumb|^md-path$", re.IGNORECASE)
TAG_LABELS = (".md-tag",)  # Material for MkDocs
POST_DETAILS = ".md-post"  # a menu of the same theme that holds a post's date
VERSION_METAS = ("docsearch:version", "docusaurus_version", "readthedocs-version-slug", "page-version")
SITE_NAME_METAS = ("og:site_name", "application-name", "apple-mobile-web-app-title")
# Sphinx and its themes end a title with "Project 1.2 documentation".
VERSION_IN_TITLE = re.compile(
    r" v?(\d+(?:\.[\dx]+)+[\w.+-]*) [Dd]ocumentation$|[Dd]ocumentation \(v?(\d+(?:\.[\dx]+)+)\)$"
)
PUBLISHED_METAS = (
    *("article:published_time", "datepublished", "og:published_time", "article:published", "dcterms.created"),
    *("dc.created", "dcterms.issued", "dc.date.issued", "citation_publication_date", "citation_date"),
    *("parsely-pub-date", "sailthru.date", "pubdate", "publishdate", "publish-date", "dcterms.date", "dc.date", "date"),
)
MODIFIED_METAS = ("article:modified_time", "datemodified", "og:updated_time", "dcterms.modified", "last-modified")
JAVADOC = "javadoc"  # its meta tags give the day of the build as a date, and every member of a class as a keyword
# These write every file anew at each build, so a file's time says nothing of its page.
STATIC_GENERATORS = re.compile(
    r"antora|asciidoctor|astro|docbook|docfx|docusaurus|docutils|doxygen|eleventy|gatsby|hexo|hugo|javadoc|jekyll"
    r"|mdbook|mkdocs|pandoc|pelican|quarto|rustdoc|sphinx|starlight|vitepress|vuepress|zensical|zola",
    re.IGNORECASE,
)


class ByProduct(NamedTuple):
    """A file that a generator writes beside the content."""

    what: str
    name: str  # a pattern for the part of its path that --include must spell out
    rest: str = r"(?:\.html?|/|/index\.html?)?"  # the path from there on
    proof: str = ""  # a selector that its markup must match, where a real page could have the same name
    title: str = ""  # or a pattern that its title must match
    is_short: bool = False  # whether it has little text, unlike a page about its subject

    @property
    def needs_markup(self) -> bool:
        return bool(self.proof or self.title)


_SEARCH_FORMS = (
    "#search-results,#mkdocs-search-results,#searchresults,#search-documentation,body.search-page,"
    "html.plugin-search-algolia,[class*=searchQueryInput],.pagefind-ui,#search:empty"
)
BY_PRODUCTS = (
    ByProduct("the source of a page", "_sources", r"/.+\.(?:txt|rst|md|ipynb)"),
    ByProduct("a listing of source code", "_modules", "/.*", ".viewcode-block", "Overview: module code"),
    ByProduct("a listing of source code", "src-html", "/.*", ".source-line-no"),
    ByProduct("a listing of source code", r"src", r"/.+\.rs\.html", "body.rustdoc"),
    ByProduct("a listing of source code", r"\w*_source", r"\.html", ".fragment .lineno"),
    ByProduct("a file of the theme", "_static", r"/webpack-macros\.html"),
    ByProduct("the licences of a bundled script", r"[\w.~-]*\.js\.LICENSE", r"\.txt"),
    ByProduct(
        "the page for missing addresses",
        "404",
        proof=".NotFound,#app:empty",
        title=r"^\W*(?:error\W*)?(?:404\W*)?(?:(?:page|file|document) )?(?:not found|404)\W*(?:404\W*)?$",
        is_short=True,
    ),
    ByProduct("a search form", "search", proof=_SEARCH_FORMS, is_short=True),
    ByProduct("a generated index", r"genindex(?:-\w+)?|py-modindex|http-routingtable"),
    ByProduct(
        "a generated list of pages",
        "tags|archive|category",
        r"(?:\.html|/.*)?",
        "html[class*=-tags-][class*=-list-page],html.plugin-blog:not([class*=blog-post-page],[class*=blog-list-page]),"
        ".md-post--excerpt",
    ),
    ByProduct("a generated index", "bookindex|ix01", proof="div.index"),
    ByProduct(
        "a generated index",
        r"index-all|index-files|allclasses(?:-\w+)?|allpackages-index",
        r"(?:/index-\d+)?\.html",
    ),
    ByProduct(
        "all pages in one, for printing", "print", r"\.html", "#mdbook-content,#mdbook-body-container,#body-container"
    ),
    ByProduct("a menu", "toc", r"\.html", "body.sidebar-iframe-inner"),
)
