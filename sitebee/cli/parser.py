"""Every command and flag. docs/cli.md is generated from this."""

import sys
from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction, Namespace, RawDescriptionHelpFormatter
from collections.abc import Iterable
from typing import Any

from sitebee.settings import VERSION
from sitebee.settings.site_options import COLLECTION_OPTIONS, FOLDER_OPTIONS

_SWITCH: dict[str, Any] = {"action": BooleanOptionalAction}
_REPEATED: dict[str, Any] = {"action": "append"}
_FLAG: dict[str, Any] = {"action": "store_true"}

SITE_OPTIONS: dict[str, dict[str, Any]] = {
    "depth": {"metavar": "N", "help": "follow links N steps from the start (default none: no limit)"},
    "max_pages": {"metavar": "N", "help": "keep at most N pages (default 500000)"},
    "max_time": {"metavar": "TIME", "help": "end each run after this long"},
    "subdomains": {"help": "take in subdomains", **_SWITCH},
    "render": {"help": "run each page's JavaScript in Chromium", **_SWITCH},
    "allow_host": {"metavar": "HOST", "help": "load scripts and sitemaps from this private host", **_REPEATED},
    "titles_only": {"help": "keep titles and no text", **_SWITCH},
    "include": {"metavar": "PATTERN", "help": "only paths like this, such as /guide/ or .html$", **_REPEATED},
    "exclude": {
        "metavar": "PATTERN",
        "help": 'no paths like this; adds to earlier ones, and "" clears them',
        **_REPEATED,
    },
    "follow_only": {"metavar": "PATTERN", "help": "follow their links, and index no such pages; adds up", **_REPEATED},
    "ignore_noindex": {"help": "index pages that say noindex, on a site of your own", **_SWITCH},
    "versions": {"help": "show one hit for all versions of a page (default on)", **_SWITCH},
    "keep": {"metavar": "SELECTOR", "help": "CSS or XPath of the content to index", **_REPEATED},
    "drop": {"metavar": "SELECTOR", "help": "CSS or XPath of content to leave out; adds up likewise", **_REPEATED},
    "field": {"metavar": "NAME=SELECTOR", "help": "store what this CSS or XPath selects as a field", **_REPEATED},
    "encoding": {"metavar": "NAME", "help": "of text and CSV files that declare none, such as windows-1252"},
    "interval": {"metavar": "TIME", "help": "between recrawls, such as 6h (default 1d)"},
    "public": {"help": "show it to visitors, or hide it (default: shown unless it has a login)", **_SWITCH},
    "ignore_nofollow": {"help": "follow links that say nofollow, on a site of your own", **_SWITCH},
    "max_interval": {"metavar": "TIME", "help": "longest that a quiet page waits (default 8 intervals)"},
    "auth_env": {"metavar": "VAR", "help": "variable that holds user:password"},
    "cookie_env": {"metavar": "VAR", "help": "variable that holds a Cookie header"},
    "header_env": {"metavar": "NAME=VAR", "help": "send header NAME with the value of VAR", **_REPEATED},
    "login_env": {"metavar": "VAR", "help": "variable that holds user:password for a sign-in form"},
    "login_url": {"metavar": "URL", "help": "page with the sign-in form (default: where the site sends visitors)"},
    "login_field": {"metavar": "NAME=VAR", "help": "also fill in the form's field NAME from VAR", **_REPEATED},
    "ca_file": {"metavar": "FILE", "help": "also trust this certificate authority"},
    "proxy_env": {"metavar": "VAR", "help": "variable that holds a proxy's URL"},
}
_WHOLE_SITE_OPTIONS = (
    "depth",
    "max_pages",
    "max_time",
    "subdomains",
    "exclude",
    "interval",
    "max_interval",
    "public",
    "versions",
)
_ACCEPT = {"help": "apply the changes that are held or wait for confirmation", **_FLAG}
_FILE_ENCODING = {"metavar": "NAME", "help": "of the file, such as windows-1252 (default: worked out)"}
_JSON = {"help": "print JSON", **_FLAG}
_SITE = {"metavar": "SITE", "help": "an address, a folder or an id"}


class _Parser(ArgumentParser):
    def parse_known_args(self, args: Iterable[str] | None = None, namespace: Any = None) -> tuple[Any, list[str]]:
        """argparse would take the -price of `--sort -price` for an option."""
        joined: list[str] = []
        for word in sys.argv[1:] if args is None else args:
            if joined[-1:] == ["--sort"] and not word.startswith("--") and "--" not in joined:
                joined[-1] += f"={word}"
            else:
                joined.append(word)
        return super().parse_known_args(joined, namespace)


def build_parser() -> ArgumentParser:
    parser = _Parser("sitebee", description="Crawl your sites, keep the index fresh, and search it.")
    parser.add_argument("--version", action="version", version=f"sitebee {VERSION}")
    parser.add_argument("--data", metavar="DIR", help="the data directory (default $SITEBEE_DATA or ./data)")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    _add_crawling(commands)
    _add_searching(commands)
    _add_serving(commands)
    _add_sites(commands.add_parser("sites", help="manage the sites").add_subparsers(metavar="ACTION", required=True))
    _add_upkeep(commands)
    return parser


def _command(commands: Any, example: str, run: str, summary: str, **arguments: dict[str, Any]) -> ArgumentParser:
    """An argument is positional when its name ends in an underscore."""
    name = example.removeprefix("sites ").partition(" ")[0]
    parser: ArgumentParser = commands.add_parser(
        name,
        help=summary,
        description=f"{summary[0].upper()}{summary[1:]}.",
        epilog=f"example:\n  sitebee {example}",
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
        add_help=False,
    )
    parser.set_defaults(run=run)
    # A query may hold -hash, which -h would swallow.
    parser.add_argument(*["-h", "--help"][name == "search" :], action="help", help=SUPPRESS)
    parser.add_argument("--data", default=SUPPRESS, help=SUPPRESS)
    for key, details in arguments.items():
        parser.add_argument(key[:-1] if key.endswith("_") else f"--{key.replace('_', '-')}", **details)
    return parser


def _flags_for(options: Iterable[str]) -> dict[str, dict[str, Any]]:
    flags = ("field" if name == "fields" else name for name in options)
    return {flag: SITE_OPTIONS[flag] for flag in flags}


def _add_crawling(commands: Any) -> None:
    _command(
        commands,
        "crawl https://example.org/docs/ --depth 3",
        "crawling:crawl",
        "crawl sites now, and register them for recrawls",
        urls_={"metavar": "URL", "nargs": "+"},
        accept=_ACCEPT,
        **SITE_OPTIONS,
    )
    _command(
        commands,
        "index build/html --base-url https://example.org/docs/",
        "crawling:index",
        "index a folder of pages",
        folder_={"metavar": "FOLDER"},
        base_url={"metavar": "URL", "help": "where the folder is published (default: file URLs)"},
        accept=_ACCEPT,
        **_flags_for(FOLDER_OPTIONS),
    )
    _command(
        commands,
        "add shop products.csv --base-url https://example.org/",
        "crawling:add",
        "add records from a JSON Lines or CSV file to a collection",
        name_={"metavar": "NAME", "help": "the collection"},
        file_={"metavar": "FILE"},
        base_url={"metavar": "URL", "help": "what relative URLs are relative to"},
        encoding=_FILE_ENCODING,
        **_flags_for(COLLECTION_OPTIONS),
    )
    _command(
        commands,
        "preview https://example.org/docs/intro --drop .advert",
        "crawling:preview",
        "show what would be stored of one page or file, and store nothing",
        address_={"metavar": "URL|FILE"},
        json=_JSON,
        **{name: details for name, details in SITE_OPTIONS.items() if name not in _WHOLE_SITE_OPTIONS},
    )
    _command(
        commands,
        "remove https://example.org/docs/leak.html",
        "removing:remove",
        "take pages out of search now, and keep them out",
        urls_={"metavar": "URL", "nargs": "*", "help": "a page's address, or its path in an indexed folder"},
        undo={"help": "let them in again at the next recrawl", **_FLAG},
        list={"help": "show what has been removed", **_FLAG},
    )
    _command(
        commands,
        "recrawl --watch",
        "crawling:recrawl",
        "visit the sites and folders that are due",
        sites_=_SITE | {"nargs": "*", "help": "only these, and now"},
        all={"help": "revisit every page now", **_FLAG},
        watch={"help": "keep running until SIGTERM", **_FLAG},
        accept=_ACCEPT,
    )
    _command(
        commands,
        "refresh https://example.org/docs/intro",
        "crawling:refresh",
        "read changed, new or deleted pages of registered sites now",
        urls_={"metavar": "URL", "nargs": "+", "help": "a page's URL, or its path in an indexed folder"},
    )


def _add_searching(commands: Any) -> None:
    _command(
        commands,
        """search '"thread pool" -deprecated' --limit 5""",
        "searching:search",
        "search the index",
        query_={"metavar": "QUERY", "nargs": "*"},
        json=_JSON,
        limit={"metavar": "N", "type": int, "default": 10, "help": "hits on a page (default 10, at most 1000)"},
        page={"metavar": "N", "type": int, "default": 1, "help": "which page of hits"},
        site={"metavar": "HOST", "help": "only this site"},
        filter={"metavar": "NAME=VALUE", "help": "a field's value, or a range like price=10..50", **_REPEATED},
        sort={"metavar": "ORDER", "default": "relevance", "help": "relevance, date, or a field, like price or -price"},
        facets={"help": "count hits by each field", **_FLAG},
        all_values={"metavar": "NAME", "help": "count up to 1000 values of this field, and not 20", **_REPEATED},
        explain={"help": "show the parts of each score", **_FLAG},
    )


def _add_serving(commands: Any) -> None:
    _command(
        commands,
        "serve --port 8080",
        "serving:serve",
        "serve the search page and the HTTP API",
        host={"default": "127.0.0.1", "help": "the address to listen on (default 127.0.0.1)"},
        port={"type": int, "default": 8000, "help": "default 8000; 0 takes any free port"},
        public_url={"metavar": "URL", "help": "where visitors reach it, if that is through a proxy"},
        recrawl={"help": "also keep the sites fresh, as `recrawl --watch` does", **_FLAG},
        workers={"metavar": "N", "type": int, "default": 1, "help": "serving processes (default 1)"},
    )
    _command(
        commands,
        "queries --days 7",
        "reports:queries",
        "list the top queries, and those that the search failed",
        days={"metavar": "N", "type": int, "default": 30, "help": "look back N days (default 30, at most 365)"},
        limit={"metavar": "N", "type": int, "default": 20, "help": "queries in each list (default 20)"},
        json=_JSON,
    )
    _command(
        commands,
        "mcp --data /srv/search",
        "serving:mcp",
        "offer search and page text to an assistant, over standard input and output",
        private={"help": "include private sites", **_FLAG},
    )


def _add_sites(actions: Any) -> None:
    _command(
        actions,
        "sites add example.org --interval 6h",
        "sites:add",
        "register sites, or change their options, without crawling",
        urls_={"metavar": "URL", "nargs": "+"},
        **SITE_OPTIONS,
    )
    _command(
        actions,
        "sites import domains.csv --depth 1 --titles-only",
        "sites:import_list",
        "register every site in a list",
        file_={"metavar": "FILE"},
        **SITE_OPTIONS | {"encoding": _FILE_ENCODING},
    )
    states = {"choices": ["active", "pending", "rejected"], "help": "only sites in this state"}
    _command(actions, "sites list --state pending", "sites:show", "list the sites", json=_JSON, state=states)
    chosen = _SITE | {"nargs": "+"}
    _command(actions, "sites approve example.org", "sites:approve", "let submitted sites be crawled", sites_=chosen)
    _command(actions, "sites reject example.org", "sites:reject", "turn submitted sites down", sites_=chosen)
    _command(actions, "sites remove example.org", "sites:remove", "remove sites and their pages", sites_=chosen)


def _add_upkeep(commands: Any) -> None:
    site = _SITE | {"nargs": "?"}
    _command(commands, "status --json", "reports:status", "show how the sites are doing", site_=site, json=_JSON)
    _command(
        commands,
        "why https://example.org/docs/old.html",
        "reports:why",
        "explain why a page is or is not in the index",
        url_={"metavar": "URL"},
        json=_JSON,
    )
    _command(commands, "broken example.org", "reports:broken", "list broken links", site_=site, json=_JSON)
    _command(
        commands,
        "export > pages.jsonl",
        "upkeep:export",
        "write out the indexed pages",
        format={
            "choices": ["jsonl", "raw", "markdown", "llms-txt"],
            "default": "jsonl",
            "help": r"raw is title\x03content\x03url; markdown writes a file for each page",
        },
        output={"metavar": "FOLDER", "help": "a new or empty folder for the Markdown files (default ./markdown)"},
        private={"help": "put private sites and withheld text into markdown and llms-txt too", **_FLAG},
    )
    _command(
        commands, "move-to-cluster", "upkeep:move_to_cluster", "copy the data directory into PostgreSQL and index it"
    )
    _command(commands, "rebuild", "upkeep:rebuild", "remake the index from the page store")
    _command(
        commands,
        "backup /backups/store.sqlite",
        "upkeep:backup",
        "copy the page store, even during a crawl",
        file_={"metavar": "FILE"},
    )


def site_options(arguments: Namespace) -> dict[str, Any]:
    """Those that were given."""
    return {name: value for name in SITE_OPTIONS if (value := getattr(arguments, name, None)) is not None}
