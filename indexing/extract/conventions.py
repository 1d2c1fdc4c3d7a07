"""What site generators, highlighters and other search tools publish as their conventions."""

import re
from typing import NamedTuple

# Authors' marks. The first of each kind is our own.
IGNORE_MARKERS = (
    "[data-sitebee-ignore]",
    "[data-pagefind-ignore]",
    "[data-search-exclude]",  # Material for MkDocs
    "[data-docsearch-exclude]",
    "[data-elastic-exclude]",
    "[data-swiftype-index=false]",
    "[data-noindex]",
)
SECTION_MARKERS = "[data-sitebee-ignore],[data-search-exclude]"  # on a heading, these cover its section
PAGEFIND_BODY = "data-pagefind-body"
BODY_MARKERS = ("[data-sitebee-body]", f"[{PAGEFIND_BODY}]")
IGNORE_TAG = "noindex"  # Yandex
# Comments that switch indexing off and on: Yandex, ht://Dig, Google Search Appliance and Zoom.
OFF_COMMENT = r"noindex|htdig_noindex|googleoff: ?(?:index|all)|ZOOMSTOP"
ON_COMMENT = r"/noindex|/htdig_noindex|googleon: ?(?:index|all)|ZOOMRESTART"

# Each selector from here on is tried only on pages that have all the classes that it names.
DECORATION = (
    *(".robots-nocontent", ".no-search"),  # authors' marks of Yahoo and Sphinx
    *(".mw-editsection", ".editsection", ".mw-jump-link", ".mw-cite-backlink", ".printfooter"),  # MediaWiki
    *(".mediawiki #siteSub", ".mediawiki #contentSub", ".mediawiki #jump-to-nav", ".mediawiki #siteNotice"),
    *(".mw-indicators", ".mw-redirectedfrom", ".mw-hidden-catlinks", ".mw-checkbox-hack-button", ".mediawiki .navbox"),
    *(".mw-body-header > label", ".navigation-not-searchable.navbox"),
    *(".dokuwiki .pageId", ".dokuwiki .secedit"),
    *(".comment-respond", ".comment-reply-link", ".comments-title", ".post-edit-link"),  # WordPress
    *(".rustdoc a.src", ".rustdoc a.srclink", ".rustdoc summary.hideme", ".rustdoc .out-of-band", ".rustdoc a.tooltip"),
    ".rustdoc .rightside",
    # Every type has these, from the standard library.
    *(f".rustdoc #{kind}-implementations{part}" for kind in ("blanket", "synthetic") for part in ("", "-list")),
    *(
        ".memtitle > .permalink",
        ".header > .summary:has(+ .headertitle)",
        ".dynheader",
        ".dyncontent .legend",
    ),  # Doxygen
    *(".memberdecls .inherit", ".memberdecls .inherit_header"),
    *(".viewcode-link", ".viewcode-back"),  # Sphinx
    *(".md-content__button", ".md-source-file", ".md-feedback", ".md-top", ".md-skip"),  # Material for MkDocs
    *(".theme-edit-this-page", ".theme-doc-toc-mobile", ".theme-doc-version-badge", ".theme-doc-version-banner"),
    *("[class*=language-] > span.lang", ".VPSkipLink"),  # VitePress
    *(".skip-link", ".skip-to-content"),
    ".katex-mathml + .katex-html",
    *(".MathJax_Preview", "span.MathJax", ".MathJax_Display", ".MathJax_SVG", ".MathJax_CHTML"),  # MathJax 2
)
HIDDEN_CODE = ("code .boring",)  # the lines that mdBook hides, which only make an example compile
# Notices and bylines. Short ones are searched, but are not the page's text.
NOTICES = (
    *(".mediawiki .ambox", ".mediawiki .hatnote", ".mediawiki .dablink"),
    ".mw-parser-output > .thumb:not(p ~ *)",  # a caption that would open the text
    *(".entry-meta", ".post-meta", ".wp-block-template-part:has(.wp-block-post-date)"),
    *(".node__meta", ".node .submitted", "dl.article-info", ".page-metadata"),  # Drupal, Joomla and Confluence
)
# These go if all their links lead to places in the page.
IN_PAGE_MENU_CLASS = re.compile(
    r"(?:^|[-_])(?:toc|table-?of-?contents|skip|skiplinks?|jump-?(?:to|links?))(?:$|[-_])", re.IGNORECASE
)
# The pages that the visitor has just seen.
VISITED = (":has(> .bchead):has(a.breadcrumbs)",)  # DokuWiki
VISITED_CLASS = re.compile(
    r"(?:recently|last)[-_]*(?:viewed|visited)|browsing[-_]*history|viewed[-_]*products", re.IGNORECASE
)
VISITED_LABEL = re.compile(
    r"\W*(?:trace|trail|history|(?:recently|last|you) (?:viewed|visited)|visited"
    r"|вы (?:посетили|смотрели)|您的足迹|最近浏览)"
    r"(?: \w+)? ?[:：]",
    re.IGNORECASE,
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
# What a style sheet shows as another element: rustdoc's fields and Doxygen's main heading.
SHOWN_AS = {"span.structfield": "div", ".headertitle > div.title": "h1"}
PERMALINK_SIGNS = frozenset({"¶", "#", "§", "🔗", "⚓︎", "\uf0c1", "[edit]", "[source]", "More..."})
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
TAG_LINKS = (
    ".mw-normal-catlinks li a",  # MediaWiki
    *(".field--name-field-tags a", ".field-name-field-tags a"),  # Drupal
    *(".discourse-tag", ".topic-category .category-name"),
    ".aui-label-split-main",  # Confluence
    ".article-info .category-name a",  # Joomla
)
TAG_BARS = (".catlinks",)  # MediaWiki's starts with a link that is no category
TAG_LIST_CLASS = re.compile(
    r"^(?:(?:post|entry|article|page|topic)[-_]*)?(?:tags|categories|(?:tags?|category)[-_]*(?:list|links)|cat-links)$",
    re.IGNORECASE,
)
TAG_ADDRESS = re.compile(r"tag|categor|label|topic|term|[?&]cat=", re.IGNORECASE)
ID_AS_KEYWORDS = "DokuWiki"  # the keywords of a page that has no tags are the parts of its id
FRONT_PAGE_IDS = ("start", "index", "home")
SITE_HEADINGS = ".logo,.site-title,.site-name,.wp-block-site-title,[role=banner],nav"
POST_DETAILS = ".md-post"  # a menu of the same theme that holds a post's date
VERSION_METAS = ("docsearch:version", "docusaurus_version", "readthedocs-version-slug", "page-version")
PICTURE_METAS = ("og:image:secure_url", "og:image", "og:image:url", "twitter:image", "twitter:image:src")
# OpenGraph's names for each field, the best first.
ITEM_METAS = {
    "price": ("product:sale_price:amount", "product:price:amount", "og:price:amount"),
    "currency": ("product:sale_price:currency", "product:price:currency", "og:price:currency"),
    "brand": ("product:brand", "og:brand"),
    "sku": ("product:sku", "product:retailer_item_id", "product:retailer_part_no"),
    "availability": ("product:availability", "og:availability"),
    "event_date": ("event:start_time",),
    "author": ("article:author",),
}
# The best first, each with the letters of its names in schema.org and OpenGraph.
AVAILABILITIES = {
    "in stock": ("instock", "onlineonly"),
    "limited": ("limitedavailability",),
    "in store only": ("instoreonly",),
    "made to order": ("madetoorder", "availablefororder"),
    "pre-order": ("preorder", "presale", "pending"),
    "back order": ("backorder",),
    "reserved": ("reserved",),
    "out of stock": ("outofstock", "oos"),
    "sold out": ("soldout",),
    "discontinued": ("discontinued",),
    "cancelled": ("eventcancelled",),
    "postponed": ("eventpostponed",),
}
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
# Lines that give the day of the last change, in whatever language.
EDIT_LINES = (".mediawiki #footer-info-lastmod", ".mediawiki #lastmod", ".dokuwiki .docInfo", ".td-page-meta__lastmod")
# The words of other programs' lines, in lower case.
EDITED = (
    r"\b(?:edit(?:ed|[ao]d|ó|\b)|modifi|updated?\b|changed?\b|revis(?:ed|ion)|(?:от)?редактир|измен|обновл|правка|змін|оновл"
    r"|bearbeitet|geändert|änderung|aktuali[sz]|mise? à jour|actuali[sz]|atualiz|aggiorna|gewijzigd|bijgewerkt|zmien)"
    r"|编辑|修改|更改|更新|修订|編輯|變更|수정"
)
POSTED = (
    r"\b(?:posted|published|created|submitted|written|опубликован|публикаци|создан|veröffentlicht|erstellt|publi[éc])"
    r"|发布|发表|创建|發[布佈表]|投稿|公開"
)
LAST = r"last|latest|date|page|посл|раз|дата|zuletzt|letzte|derni|[úu]ltima|laatst|ostatn|最[后後近終]|上次"
THIS_PAGE = (
    r"(?:this )?(?:page|article|document|topic|entry|post) (?:was |last |updated|modified)"
    r"|(?:эта )?(?:страница|статья) |diese seite|cette page|esta página|questa pagina|[此本][页頁文]|このページ"
)
_COUNT = r"\d[\d,. ]*[km万]?"
_READINGS = (
    r"(?:page ?)?(?:views?|hits|visits|reads)|просмотр\w*|aufrufe|zugriffe|(?:阅读|浏览|点击|访问)(?:量|数|次数)?"
)
# Whole lines that differ from one visit to the next, and words that each of them has.
PER_VISIT = (
    rf"(?:(?:total|post|количество) )?(?:{_READINGS})[ :：(（]*{_COUNT} ?[次）]?|{_COUNT} ?次?(?:{_READINGS})"
    rf"|(?:this \w+ (?:has been|was) )?(?:accessed|viewed|read|visited):? {_COUNT} ?times?"
    rf"|к этой странице обращались {_COUNT} ?раза?|[此本]页面?已经?被(?:访问|浏览)过?{_COUNT}次"
    r"|(?:this )?(?:page )?(?:was )?(?:generated|rendered|created|processed|served|loaded)"
    r" in [\d.,]+ ?(?:ms|s|sec\w*)\b.{0,30}"
    r"|страница (?:сгенерирована|создана) за [\d.,]+ ?сек.{0,30}"
    r"|(?:it is currently|current time:|текущее время:) .{0,30}\d:\d\d.{0,9}"
    r"|(?:last )?(?:updated|edited|modified|posted|added|published)\b.{0,50}"
    r" (?:second|minute|hour|day|week|month|year)s? ago"
)
PER_VISIT_WORDS = (
    *("view", "hits", "visits", "reads", " time", "ed in ", "it is currently", " ago", "aufrufe", "zugriffe"),
    *("просмотр", "обращал", "сек", "время", "阅读", "浏览", "点击", "访问"),
)
# PDF.js and the viewers of Google and Microsoft, with the parameter that names the document.
VIEWER = re.compile(
    r"(?:/web/viewer\.(?:html|php)|/viewer\.html(?=.*(?i:pdf))|google\.com/(?:viewer|gview)|/op/(?:view|embed)\.aspx)"
    r"\?(?:[^#]*&)?(?:file|url|src)=([^&#]+)"
)
JAVADOC = "javadoc"  # its meta tags give the day of the build as a date, and every member of a class as a keyword
# These write every file anew at each build, so a file's time says nothing of its page.
_FOR_MANUALS = (
    r"antora|asciidoc|docbook|docfx|docusaurus|docutils|doxygen|javadoc|mdbook|mkdocs|rustdoc|sphinx|starlight"
    r"|vitepress|vuepress|zensical"
)
STATIC_GENERATORS = re.compile(
    rf"{_FOR_MANUALS}|astro|eleventy|gatsby|hexo|hugo|jekyll|pandoc|pelican|quarto|zola", re.IGNORECASE
)
DOCUMENTATION_GENERATORS = re.compile(rf"{_FOR_MANUALS}|gitbook|mintlify", re.IGNORECASE)
# The same shows in the <head> of those that do not name themselves there.
SPHINX_SIGNS = ("data-content_root=", "_static/documentation_options.js", "_static/doctools.js", "_static/pygments.css")
DOCUMENTATION_SIGNS = (
    *(*SPHINX_SIGNS, "DOCUMENTATION_OPTIONS", "generated using mdBook", "Generated by javadoc", "Generated by pkgdown"),
    *("docfx:", "gitbook/style.css", "haddock-bundle", "doxygen.css"),
)
BUILD_SIGNS = (*DOCUMENTATION_SIGNS, "/_astro/", "_app/immutable/", "/_next/static/", "/_nuxt/")
BUILD_STAMP = re.compile(r"\b(?:buil[dt]\b|generated|compiled|deployed|сборк|сгенерир)|构建|生成", re.IGNORECASE)
FOOTERS = "footer,.footer,[role=contentinfo]"  # where Sphinx's "Last updated on" gives the time of the build
# Where the PyData theme for Sphinx says that its list of versions is, from the top of the manual.
VERSION_LIST = re.compile(r"theme_switcher_json_url\s*=\s*['\"]([^'\"]+)")


# What a page is, by the marks of WordPress, MediaWiki and DokuWiki. The first that fits counts.
ROLES = {
    "revision": ("body.mediawiki .mw-revision", "body.mediawiki #mw-revision-info"),
    "redirect": ("body.mediawiki .mw-redirectedfrom", "body.mediawiki .redirectMsg"),
    "attachment": ("body.single-attachment", "body.mediawiki.ns-6", ".dokuwiki #dokuwiki__detail"),
    "talk": ("body.mediawiki.ns-talk",),
}
ROLE_MARKS = tuple(selector for selectors in ROLES.values() for selector in selectors)
# Other wikis keep talk in a namespace, or on a subpage. "Talk:" is as often a lecture, so only its URL tells.
TALK_PAGE = re.compile(r"[/=](?:Talk|discussion)(?::|%3A)|/wiki/.+/(?:Talk|Discussion)/?$")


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
_BY_DOXYGEN = "meta[name=generator][content^=Doxygen],link[href$='doxygen.css']"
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
    ByProduct("a licence of the theme", r"static\.files", r"/[^/]+\.(?:txt|md)"),  # rustdoc
    ByProduct(
        "a licence of the theme", "(?:FiraSans|SourceCodePro|SourceSerif4|NanumBarunGothic)-LICENSE", r"\.(?:txt|md)"
    ),
    ByProduct("a page of the theme", "settings|help|scrape-examples-help", r"\.html", "body.rustdoc"),
    ByProduct("a generated index", "all", r"\.html", "body.rustdoc"),
    ByProduct("a part of a search form", "search", r"/\w+\.html", "#SRIndex"),  # Doxygen
    ByProduct(
        "a generated index", r"[\w-]+-members|(?:functions|globals|namespacemembers)[\w~]*", r"\.html", _BY_DOXYGEN
    ),
    ByProduct("a page of the theme", r"graph_legend|dir_\d{6}_\d{6}", r"\.html", _BY_DOXYGEN),
    ByProduct(  # Hugo
        "a generated list of tags",
        "tags|categories",
        proof="link[href$='/tags/index.xml'],link[href$='/categories/index.xml']",
        is_short=True,
    ),
    ByProduct("a menu", "toc", r"\.html", "body.sidebar-iframe-inner"),
)


class Switch(NamedTuple):
    """Something that a generator does, or does not, until a setting has a certain value."""

    setting: str = ""
    value: str = "true"
    otherwise: bool = True


class Selection(NamedTuple):
    """Settings that list the sources which a generator takes, and those among them which it does not."""

    setting: str = ""
    default: str = "**"
    exceptions: str = ""


class Generator(NamedTuple):
    """How a site generator tells which of its sources it does not publish. Names of fields are in lower case."""

    name: str
    settings: tuple[str, ...]  # the files that hold them, the one that counts most last
    proof: str = ""  # a pattern for their text or a file's name beside them, where others use the same names
    includes: str = ""  # the setting that names further files of settings
    content: str = "."  # the folder of its sources
    content_settings: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()  # as in .gitignore
    ignore_settings: tuple[str, ...] = ()
    anchored: str = "(?!)"  # a pattern for those of the settings' entries that only match from the top
    keep_setting: str = ""
    obeys_git_unless: str = ""  # a pattern for the settings' text, if it leaves out the sources in .gitignore
    selections: tuple[Selection, ...] = ()  # a source must be in one of them
    selected: str = ""  # a pattern for the paths that they apply to
    contents_page: str = ""  # the file that must list a source
    needs_listing: Switch = Switch()
    collections: str = ""  # the setting that has it write folders such as _docs
    ignores_any_file: bool = False  # and not only sources
    withheld_by: tuple[tuple[str, str], ...] = ()  # fields, and patterns for their values
    metas: tuple[str, ...] = ()  # the fields that an HTML source gives in <meta> tags
    starts: tuple[str, ...] = ()  # the first of these fields that a page has is when it is published
    dated: str = ""  # a pattern for the paths that they apply to
    future: Switch = Switch()
    ends: tuple[str, ...] = ()
    expired: Switch = Switch()
    start_setting: str = ""  # these three name other fields
    end_setting: str = ""
    date_setting: str = ""
    defaults: str = ""  # the setting with front matter for all pages
    scoped_defaults: str = ""
    folder_defaults: tuple[str, ...] = ()  # files with front matter for a folder, whose name is {}
    page_defaults: tuple[str, ...] = ()  # the same for one page, whose name without its suffix is {}


SOURCE_SUFFIXES = (".md", ".markdown", ".mdx", ".rst", ".ipynb")
FILE_NAME_DATE = ":filename"  # as a field: the day that a file's name starts with
# Hugo's own fields mean the same wherever they stand. A future `date` may as well be that of an event.
NO_GENERATOR = Generator(
    "",
    (".nojekyll",),
    withheld_by=(("headless", "true"), *((f"{name}.render", "never|link|false") for name in ("build", "_build"))),
    starts=("publishdate", "pubdate", "published"),
    ends=("expirydate", "unpublishdate"),
)
_HUGO_FOLDERS, _HUGO_FORMATS = ("config/_default/", "", "config/production/"), ("json", "yml", "yaml", "toml")
HUGO = NO_GENERATOR._replace(
    name="Hugo",
    settings=tuple(f"{folder}hugo.{suffix}" for folder in _HUGO_FOLDERS for suffix in _HUGO_FORMATS),
    content="content",
    content_settings=("contentDir", "languages.*.contentDir"),
    starts=(*NO_GENERATOR.starts, "date"),
    future=Switch("buildFuture"),
    expired=Switch("buildExpired"),
    start_setting="frontmatter.publishDate",
    end_setting="frontmatter.expiryDate",
    date_setting="frontmatter.date",
)
_SCRIPTS = ("js", "mjs", "cjs", "ts", "mts")
ZOLA = Generator(
    "Zola",
    ("config.toml", "zola.toml"),
    proof=r"^base_url\s*=",
    content="content",
    ignore_settings=("ignored_content",),
    ignores_any_file=True,
    withheld_by=(("render", "false"),),
)
GENERATORS = (
    HUGO,
    ZOLA,
    HUGO._replace(
        settings=tuple(name.replace("hugo", "config") for name in HUGO.settings),
        proof=r"^[ \t{\"\[]*(baseURL|cascade|languageCode|disableKinds|contentDir)\b|^(archetypes|layouts)$",
    ),
    Generator(
        "MkDocs",
        ("mkdocs.yaml", "mkdocs.yml"),
        includes="INHERIT",
        content="docs",
        content_settings=("docs_dir",),
        ignored=("/templates/",),
        ignore_settings=("exclude_docs", "draft_docs"),
        ignores_any_file=True,
        starts=("date", "date.created"),
        dated="/posts/",
        future=Switch("plugins.blog.draft_if_future_date", otherwise=False),
        folder_defaults=(".meta.yml",),
    ),
    Generator("Docusaurus", tuple(f"docusaurus.config.{suffix}" for suffix in _SCRIPTS), ignored=("_*", "!/static")),
    Generator(
        "Astro",
        tuple(f"astro.config.{suffix}" for suffix in _SCRIPTS),
        ignored=("src/pages/**/_*", "src/content/**/_*.{md,mdx,markdown}"),
    ),
    Generator(
        "Eleventy",
        (".eleventy.js", *(f"eleventy.config.{suffix}" for suffix in _SCRIPTS), ".eleventyignore"),
        ignored=("_includes", "_data"),
        ignore_settings=("lines",),
        anchored=".",
        withheld_by=(("permalink", "false"),),
        obeys_git_unless=r"setUseGitIgnore\(\s*false",
        folder_defaults=("{}.json", "{}.11tydata.json"),
        page_defaults=("{}.json", "{}.11tydata.json"),
    ),
    Generator(
        "Quarto",
        ("_quarto.yaml", "_quarto.yml"),
        includes="metadata-files",
        ignored=("_*", "README.md", "CLAUDE.md", "AGENTS.md"),
        ignore_settings=("website.drafts",),
        anchored=".",
        selections=(Selection("project.render"),),
        folder_defaults=("_metadata.yml",),
    ),
    Generator(
        "Pelican",
        ("pelicanconf.py", "publishconf.py"),
        content_settings=("PATH",),
        ignore_settings=("IGNORE_FILES",),
        selections=(
            Selection("ARTICLE_PATHS", exceptions="ARTICLE_EXCLUDES"),
            Selection("PAGE_PATHS", "/pages", "PAGE_EXCLUDES"),
            Selection("STATIC_PATHS", "/images", "STATIC_EXCLUDES"),
        ),
        withheld_by=(("status", "draft|hidden|skip"),),
        metas=("status", "date"),
        starts=("date",),
        dated="^(?!/pages/)",
        future=Switch("WITH_FUTURE_DATES", "false", otherwise=False),
        defaults="DEFAULT_METADATA",
    ),
    Generator(
        "Sphinx",
        ("conf.py",),
        proof=r"^(project|extensions|html_theme|exclude_patterns)\b",
        ignore_settings=("exclude_patterns",),
        anchored=".",
        selections=(Selection("include_patterns"),),
    ),
    Generator(
        "Jupyter Book",
        ("_config.yml",),
        proof=r"^_toc\.yml$",
        ignore_settings=("exclude_patterns",),
        anchored=".",
        contents_page="_toc.yml",
        needs_listing=Switch("only_build_toc_files", otherwise=False),
    ),
    Generator("mdBook", ("book.toml",), content="src", content_settings=("book.src",), contents_page="SUMMARY.md"),
    Generator(
        "Hexo",
        ("_config.yml",),
        proof=r"^(source_dir|new_post_name|render_drafts):|^scaffolds$",
        content="source",
        content_settings=("source_dir",),
        ignored=("_*", "!/_posts", "/_posts/**/_*", "!/_drafts"),
        ignore_settings=("exclude", "ignore"),
        anchored=".",
        keep_setting="include",
        ignores_any_file=True,
        selections=(Selection(exceptions="skip_render"),),
        selected="^/_posts/",  # any other file that is not rendered is copied
        starts=("date",),
        dated="^/_posts/",
        future=Switch("future", "false", otherwise=False),
    ),
    NO_GENERATOR,
    Generator(
        "Jekyll",
        ("_config.toml", "_config.yaml", "_config.yml"),
        content_settings=("source",),
        ignored=("_*", "!_posts", "_posts/**/_*", "!_drafts", "!_site"),
        ignore_settings=("exclude",),
        anchored=r"[^*]",
        keep_setting="include",
        collections="collections",
        ignores_any_file=True,
        starts=("date", FILE_NAME_DATE),
        dated="/_(?!site/)[^/]+/",
        future=Switch("future"),
        scoped_defaults="defaults",
    ),
)
