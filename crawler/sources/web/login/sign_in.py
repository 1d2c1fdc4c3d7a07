"""Signing in through a site's form."""

from functools import partial

from sitebee.crawler.causes import Cause, cause
from sitebee.crawler.fetch.answer import Answer
from sitebee.crawler.fetch.cookies import CookieJar
from sitebee.crawler.fetch.credentials import named_secrets, user_and_password
from sitebee.crawler.fetch.fetcher import Fetcher
from sitebee.crawler.fetch.network import Network
from sitebee.crawler.fetch.wire.handler import Want
from sitebee.crawler.sources.web.login.form import LoginForm, find_login_form
from sitebee.crawler.state.run_end import Stop
from sitebee.indexing.store.runs import Outcome
from sitebee.indexing.store.site_rows import Site
from sitebee.indexing.urls.identity import normalize, split_origin, without_query

_REPOSTS = (307, 308)


class FormLogin:
    def __init__(self, site: Site, network: Network) -> None:
        self._site, self._network = site, network
        self._user, self._password = user_and_password(site.options.login_env)
        self._fields = named_secrets(site.options.login_field)
        self._failure: Stop | None = None

    async def sign_in(self) -> CookieJar:
        """A new session's cookies. Raises Stop. A refused password is not tried again, which may lock the account."""
        if self._failure:
            raise self._failure
        # With cookies of its own, which answers to requests that are still under way cannot overwrite.
        fetcher = Fetcher(self._site, self._network)
        try:
            await self._submit(fetcher)
        except Stop as stop:
            self._failure = stop
            raise
        return fetcher.transport.cookies

    async def _submit(self, fetcher: Fetcher) -> None:
        trusts = fetcher.transport.credentials.trusts
        get = partial(fetcher.get, want=Want.START)

        async def is_trusted(url: str) -> bool:
            return trusts(split_origin(url)[0])

        page = await fetcher.follow(normalize(self._site.options.login_url) or self._site.url, get, is_trusted)
        form, action = _usable_form(page)
        if not await is_trusted(action):
            raise _failure(cause("form_posts_elsewhere", url=without_query(page.url), origin=split_origin(action)[0]))
        body = form.filled(self._user, self._password, self._fields)
        headers = {
            "Content-Type": form.content_type,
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
            variable = self._site.options.login_env
            raise _failure(cause("password_refused", url=without_query(action), reason=problem, variable=variable))


def _usable_form(page: Answer) -> tuple[LoginForm, str]:
    """The page's sign-in form, and where it is posted."""
    _check_reached(page)
    where, form = without_query(page.url), _form_of(page)
    if location := page.location:
        raise _failure(cause("form_is_elsewhere", url=where, target=without_query(location)))
    if form is None:
        status = "" if page.response.status == 200 else f" ({page.problem})"
        raise _failure(cause("no_form", url=where, status=status))
    if form.action is None:
        raise _failure(cause("form_not_posted", url=where))
    return form, form.action


def _form_of(answer: Answer) -> LoginForm | None:
    return find_login_form(answer.url, answer.header("Content-Type"), answer.response.body)


def _check_reached(answer: Answer) -> None:
    if answer.has_failed or answer.fate:
        raise Stop(Outcome.FAILED, cause("sign_in_unreachable", url=without_query(answer.url), reason=answer.problem))


def _failure(why: Cause) -> Stop:
    return Stop(Outcome.FAILED, why, is_our_fault=True)
