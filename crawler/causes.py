"""Why a run failed, was held or left something out: a code and its values, which each interface puts in its own words.

The shell's words are here, and name its flags. /admin has its own in web/locales/admin.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import msgspec


class Cause(msgspec.Struct, frozen=True, array_like=True):
    code: str  # stored with runs: never give one another meaning
    values: dict[str, "str | int | list[Cause]"] = {}

    def __str__(self) -> str:
        return SHELL.word(self)


def cause(code: str, **values: str | int | list[Cause]) -> Cause:
    return Cause(code, values)


def causes_of(stored: list[object] | None) -> list[Cause]:
    return msgspec.convert(stored or [], list[Cause])


def as_text(causes: Iterable[Cause]) -> str:
    return " ".join(map(str, causes))


class Vocabulary(NamedTuple):
    """One interface's words in one language. A template that is a list has a form for each class of `count`."""

    templates: Mapping[str, str | list[str]]
    number: Callable[[int], str] = "{:,}".format
    plural_class: Callable[[int], int] = lambda count: int(count != 1)
    reason: Callable[[str], str] = (
        str  # for a value whose name ends so: a fate's label, or what went wrong with a request
    )

    def word(self, cause: Cause) -> str:
        template, count = self.templates[cause.code], cause.values.get("count")
        if isinstance(template, list):
            template = template[self.plural_class(count if isinstance(count, int) else 0)]
        return template.format_map({name: self._value(name, value) for name, value in cause.values.items()})

    def _value(self, name: str, value: str | int | list[Cause]) -> str:
        if isinstance(value, list):
            return ", ".join(map(self.word, value))
        if isinstance(value, int):
            return self.number(value)
        return self.reason(value) if name.endswith("reason") else value


_LOGIN_ADVICE = "If the site needs a login, see --login-env, --auth-env, --cookie-env and --header-env."
_BRING_BACK = "To index one with the rest, use --include NAME --include /."
_TEMPLATES: dict[str, str | list[str]] = {
    # Why a run stopped.
    "unexpected": "Unexpected error: {error}.",
    "no_robots": "Cannot reach {origin}/robots.txt ({reason}), so nothing may be fetched.",
    "no_robots_either_way": (
        "Cannot reach {origin}/robots.txt ({reason}; over http: {http_reason}), so nothing may be fetched."
    ),
    "http_not_tried": (
        "Plain http was not tried, since it would send the secret in the clear. "
        "If the site has no https, give its address as {url}."
    ),
    "site_failing": "The site is failing ({reason}).",
    "long_wait": "The site asks for a wait of {count} seconds ({header}), more than max_wait. It is left for later.",
    "moved": "{url} redirects to {target}, and {reason}. Crawl that address if you want it.",
    "bad_ca_file": "Cannot load the CA file {path}: {error}.",
    "bad_proxy": (
        "The proxy's address must be an http or https URL, like http://proxy:3128. "
        "To go round one that http_proxy, https_proxy or all_proxy names, list the host in no_proxy."
    ),
    "no_render_extra": "Rendering needs sitebee's `render` extra.",
    "no_chromium": "Rendering needs Chromium or Chrome. Install one, or run `playwright install chromium`.",
    "chromium_fails": "Chromium does not start: {error}",
    "pipeline_failed": [
        "An item pipeline failed on {count} page, {url}: {error}.",
        "An item pipeline failed on {count} pages, such as {url}: {error}.",
    ],
    "folder_missing": "The folder is missing.",
    "folder_unreadable": "The folder is unreadable.",
    "folder_robots_unreadable": "The folder's robots.txt cannot be read ({error}).",
    "folder_empty": "The folder holds no pages.",
    # Logins.
    "login_needs_password": "--login-url and --login-field need --login-env, which names the password.",
    "bad_login_url": "--login-url must be a web address, like https://example.org/login.",
    "secret_missing": "The environment variable {variable} must hold this site's secret, on one line.",
    "secret_not_a_pair": "The environment variable {variable} must hold user:password.",
    "sign_in_unreachable": "Cannot sign in at {url} ({reason}).",
    "form_posts_elsewhere": (
        "The sign-in form at {url} sends the password to {origin}, which is neither the site's origin nor that of "
        "--login-url. Nothing was sent."
    ),
    "password_refused": "The login was refused at {url} ({reason}). Check the user and password in {variable}.",
    "form_is_elsewhere": "{url} leads to {target}. To sign in there, give it as --login-url.",
    "no_form": (
        "There is no sign-in form at {url}{status}. Give the page that has one as --login-url. "
        "If scripts make the form, use --cookie-env instead."
    ),
    "form_not_posted": "The sign-in form at {url} is not posted; a script may send it. Use --cookie-env instead.",
    "login_wall": "The login was refused: {url} asks to sign in.",
    "login_walls": "The login was refused: {url} and {count} more ask to sign in.",
    "check_login": (
        "Check the secret, which may have expired. If the login is not meant to reach that far, use --exclude."
    ),
    "login_expired": (
        "The login was refused in the middle of the run: it may have expired. Renew the secret and crawl again."
    ),
    "login_ended": (
        "The login was refused in the middle of the run: {link} ended it, and will not be asked for again. "
        "Renew the secret and crawl again."
    ),
    "logout_link": "{link} ended the login, and will not be asked for again. The secret may need renewing.",
    "login_idle": "The pages that were compared read the same without the login. Check that the secret is valid.",
    # Why nothing was indexed.
    "no_pages": "No pages were found.",
    "nothing_indexed": "Nothing could be indexed. {url}: {reason}.",
    "nothing_indexed_in_detail": "Nothing could be indexed. {url}: {reason} ({detailed_reason}).",
    "needs_rendering": "The pages are empty shells that JavaScript fills: crawl with --render.",
    "allow_in_robots": "The site's robots.txt must allow the user agent sitebee.",
    "start_noindex": "If the site is yours, crawl it with --ignore-noindex.",
    "start_nofollow": "The start page says nofollow. If the site is yours, crawl it with --ignore-nofollow.",
    "start_asks_to_sign_in": f"The start page asks to sign in. {_LOGIN_ADVICE}",
    "may_need_login": _LOGIN_ADVICE,
    # Holds.
    "damage": [
        "{count} page of {total} failed, vanished or became alike ({losses}).",
        "{count} of {total} pages failed, vanished or became alike ({losses}).",
    ],
    "loss": "{count} {reason}",
    "lately_lost": "Recent runs have removed {count} more.",
    "all_kept": "All stored pages were kept.",
    "copies_kept": "Their stored copies were kept.",
    "held_for_next_run": (
        "The site still links to them, so they go only if the next run agrees, or at once with --accept."
    ),
    "held_for_owner": "The site's login may have expired, so the change is only accepted with --accept.",
    "held_until": "The change is accepted if it lasts until {day}, or at once with --accept.",
    # What a sound run left out.
    "page_limit": [
        "The page limit (max_pages = {limit}) left {count} URL unvisited.",
        "The page limit (max_pages = {limit}) left {count} URLs unvisited.",
    ],
    "time_limit": [
        "The time limit (max_time = {limit} s) left {count} URL unvisited.",
        "The time limit (max_time = {limit} s) left {count} URLs unvisited.",
    ],
    "sitemap_limit": "Only the first {count} sitemaps were read.",
    "sitemap_unread": "The sitemap {url} was not read in full: {reason}.",
    "private_hosts": "Scripts or data were not loaded from private addresses: {hosts}. To allow one, use --allow-host.",
    "cut_short": "Pages not read in full: {count}, such as {example}.",
    "little_kept": "Pages whose markup holds far more text than was kept: {count}, such as {url}.",
    "trap": "URLs skipped as a crawler trap: {count}, such as {example}.",
    "shapes_left_out": (
        "URLs left out as tools, views of pages or a crawler trap: {shapes}. "
        "To take some in, name them beside the rest, as in --include action=history --include /"
    ),
    "shape": "{reason} ({count})",
    "other_shapes": "other shapes ({count})",
    "links_outside": "Links outside {prefix} were not followed. Start higher up to take them in.",
    "documents_outside": "Linked documents outside {prefix}: {count}. To take them in, crawl again with {flags}",
    "subfolder_unreadable": "The folder for {url} cannot be read.",
    "folders_left_out": f"Folders left out: {{count}} ({{names}}). {_BRING_BACK}",
    "unmarked_pages": (
        f"Pages left out for having no data-pagefind-body, as others have: {{count}}, such as {{path}}. {_BRING_BACK}"
    ),
    "parts_left_out": "Parts of files {reason}.",
    "files_unread": "Files not read: {kinds}.",
    "files_of_type": "{count} .{suffix}",
    "files_without_suffix": "{count} with no suffix",
    "files_of_other_types": "{count} of other types",
    "support_files": [
        "{count} support file such as images and scripts",
        "{count} support files such as images and scripts",
    ],
}
SHELL = Vocabulary(_TEMPLATES)
