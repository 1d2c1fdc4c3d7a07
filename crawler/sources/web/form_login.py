"""Signing in through a site's form, and again when the session ends."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from sitebee.crawler.fetch.answer import Answer
from sitebee.crawler.fetch.credentials import named_secrets, user_and_password
from sitebee.crawler.fetch.fetcher import Fetcher
from sitebee.crawler.fetch.handler import Want
from sitebee.crawler.fetch.network import Network
from sitebee.crawler.sources.web.login_form import LoginForm, find_login_form
from sitebee.crawler.sources.web.sign_in import is_sign_in_address
from sitebee.crawler.state.run_end import Stop
from sitebee.crawler.state.visits import Visit
from sitebee.indexing.fate import Fate
from sitebee.indexing.store.runs import Outcome
from sitebee.indexing.store.site_rows import Site
from sitebee.indexing.urls import normalize, split_origin, without_query

_FUTILE_SIGN_INS = 2  # after these, a refused page is more likely not ours to read than a session's end
_REPOSTS = (307, 308)

# From a URL to its visit and those that it led on to, or to none if the page is as stored.
Follow = Callable[[str], Awaitable[list[Visit]]]


class FormLogin:
    def __init__(self, site: Site, network: Network, fetcher: Fetcher) -> None:
        """The session is kept for `fetcher`."""
        options = site.options
        self._site, self._network, self._fetcher = site, network, fetcher
        self._user, self._password = user_and_password(options.login_env)
        self._fields = named_secrets(options.login_field)
        self._form_page = ""  # without its query
        self._lock = asyncio.Lock()
        self._failure: Stop | None = None
        self._futile = 0
        self._last_opened = self._needs_session = ""

    async def sign_in(self) -> None:
        """Raises Stop. A refused password is not tried again, since that may lock the account."""
        if self._failure:
            raise self._failure
        # With cookies of its own, which answers to requests that are still under way cannot overwrite.
        fetcher = Fetcher(self._site, self._network)
        try:
            await self._submit(fetcher)
        except Stop as stop:
            self._failure = stop
            raise
        self._fetcher.transport.session = fetcher.transport.session

    async def visit(self, url: str, follow: Follow) -> list[Visit]:
        """What `follow` gives for a URL, in a new session if the present one has ended."""
        session = self._fetcher.transport.session
        visits = await follow(url)
        if self._is_barred(visits):
            # One page at a time, so that each new session is tried first on the page that it was started for.
            async with self._lock:
                if session is not self._fetcher.transport.session:
                    visits = await follow(url)
                if self._is_barred(visits) and await self._may_have_ended(follow):
                    await self.sign_in()
                    visits = await follow(url)
                    if self._is_barred(visits):
                        self._futile += 1
                    else:
                        self._needs_session = url
        elif not visits or visits[0].extraction.fate is Fate.INDEXED:
            self._last_opened = url
        return visits

    def _is_barred(self, visits: list[Visit]) -> bool:
        """Whether a page's visit, with those that it led on to, shows that we may not be signed in."""
        if not visits or (self._is_form_page(visits[0].url) and visits[0].depth > 0):
            return False
        extraction = visits[-1].extraction
        if extraction.fate is Fate.REDIRECT:
            return self._is_form_page(extraction.detail)
        return extraction.fate is Fate.DENIED or visits[-1].asks_to_sign_in

    def _is_form_page(self, url: str) -> bool:
        return without_query(url) == self._form_page or is_sign_in_address(url)

    async def _may_have_ended(self, follow: Follow) -> bool:
        if self._futile < _FUTILE_SIGN_INS:
            return True
        witness = self._needs_session or self._last_opened
        return bool(witness) and self._is_barred(await follow(witness))

    async def _submit(self, fetcher: Fetcher) -> None:
        trusts = fetcher.transport.credentials.trusts
        get = partial(fetcher.get, want=Want.START)

        async def is_trusted(url: str) -> bool:
            return trusts(split_origin(url)[0])

        page = await fetcher.follow(normalize(self._site.options.login_url) or self._site.url, get, is_trusted)
        form, action = _usable_form(page)
        if not await is_trusted(action):
            raise _failure(
                f"The sign-in form at {without_query(page.url)} sends the password to {split_origin(action)[0]}, which "
                "is neither the site's origin nor that of --login-url. Nothing was sent."
            )
        self._form_page = without_query(normalize(page.url) or "")
        body = form.filled(self._user, self._password, self._fields)
        headers = {
            "Content-Type": "application/x-www-form-urlencoded",
            "Origin": split_origin(page.url)[0],
            "Referer": page.url,
        }
        answers: list[Answer] = []

        async def send(url: str) -> Answer:
            is_post = all(answer.response.status in _REPOSTS for answer in answers)
            answers.append(await (fetcher.post(url, body, headers) if is_post else get(url)))
            return answers[-1]

        landing = await fetcher.follow(action, send, is_trusted)
        _check_reached(answers[0])
        again = _form_of(landing)
        # The page that it lands on may well be missing, as Django's /accounts/profile/ often is.
        if answers[0].response.status >= 400 or (again and without_query(again.action or "") == without_query(action)):
            problem = answers[0].problem if answers[0].response.status >= 400 else "the form came back"
            raise _failure(
                f"The login was refused at {without_query(action)} ({problem}). "
                f"Check the user and password in {self._site.options.login_env}."
            )


def _usable_form(page: Answer) -> tuple[LoginForm, str]:
    """The page's sign-in form, and where it is posted."""
    _check_reached(page)
    where, form = without_query(page.url), _form_of(page)
    if location := page.location:
        raise _failure(f"{where} leads to {without_query(location)}. To sign in there, give it as --login-url.")
    if form is None:
        status = "" if page.response.status == 200 else f" ({page.problem})"
        raise _failure(
            f"There is no sign-in form at {where}{status}. Give the page that has one as --login-url. "
            "If scripts make the form, use --cookie-env instead."
        )
    if form.action is None:
        raise _failure(f"The sign-in form at {where} is not posted; a script may send it. Use --cookie-env instead.")
    return form, form.action


def _form_of(answer: Answer) -> LoginForm | None:
    return find_login_form(answer.url, answer.header("Content-Type"), answer.response.body)


def _check_reached(answer: Answer) -> None:
    if answer.has_failed or answer.fate:
        raise Stop(Outcome.FAILED, f"Cannot sign in at {without_query(answer.url)} ({answer.problem}).")


def _failure(message: str) -> Stop:
    return Stop(Outcome.FAILED, message, is_our_fault=True)
