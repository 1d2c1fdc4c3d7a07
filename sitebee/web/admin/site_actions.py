"""The owner's decisions on sites. One that changes which pages visitors find says how many, and asks first."""

from typing import Any

from sitebee.indexing.store import sites as registry
from sitebee.indexing.store.declarations import is_declared
from sitebee.indexing.store.schema import sites
from sitebee.indexing.store.site_changes import change_options
from sitebee.indexing.store.site_rows import ACTIVE, REJECTED, Site, select_sites
from sitebee.indexing.urls.scope import Seed, folder_of, parse_seed
from sitebee.reports import effects
from sitebee.reports.status import SiteStatus, site_statuses
from sitebee.settings import InputError
from sitebee.settings.reloading import ReloadedOptions
from sitebee.web.admin import option_form
from sitebee.web.admin.notices import Asked, NotDone, Notice, Question, published, to_be_crawled
from sitebee.web.backend import Backend


def add(asked: Asked) -> Notice | Question:
    store, seed = asked.store, parse_seed(asked.text("url").strip())
    with store.read() as db:
        known = select_sites(db, sites.c.key == seed.key)
    for site in known:
        if site.state == ACTIVE and not site.submitted:
            return _add_again(asked, site, seed)
    if "private" not in asked.form:
        registry.add_sites(store, [seed], {})
        return to_be_crawled(store, "site_added", seed.url)
    folder = folder_of(seed.url).removesuffix("/") + "/"
    effect, is_page = effects.of_adding_as_private(store, seed), folder_of(seed.url) != seed.url
    if (effect or is_page) and not asked.is_confirmed:
        return Question("ask_add_private", folder, effect, "whole_folder" if is_page else "")
    registry.add_sites(store, [seed], {"public": False})
    return published(asked.backend, to_be_crawled(store, "private_site_added", folder))


def _add_again(asked: Asked, site: Site, seed: Seed) -> Notice:
    """A site that starts at one page may be given its folder as the start. Nothing else changes."""
    if "private" in asked.form and not site.private:
        raise NotDone(409, "still_public", seed.url, site.name)
    folder = folder_of(site.url)
    if folder == site.url or folder_of(seed.url) != seed.url or is_in_config(asked.backend, site):
        raise NotDone(409, "site_known", site.name)
    with asked.store.write() as db:
        registry.update_site(db, site, {}, url=folder)
    return to_be_crawled(asked.store, "start_changed", folder)


def remove(asked: Asked) -> Notice | Question:
    site = _undeclared_site(asked)
    effect = effects.of_removing_site(asked.store, site)
    if not asked.is_confirmed:
        return Question("ask_remove", site.name, effect, "uncovers" if site.private and site.is_recrawled else "")
    registry.remove_site(asked.store, site)
    count = effect.erased.total
    notice = Notice("done", "site_removed_with_pages" if count else "site_removed", site.name, count=count)
    return published(asked.backend, notice)


def save_options(asked: Asked) -> Notice | Question:
    site = _undeclared_site(asked)
    # The form replaces whole lists, so an old one would bring back what has been left out since.
    if asked.text("seen") != option_form.fingerprint(site):
        raise NotDone(409, "options_stale", site.name)
    if not (given := option_form.changes(site, asked.form)):
        return Notice("done", "nothing_changed")
    return _change(asked, site, given)


def leave_out(asked: Asked) -> Notice | Question:
    site, option, patterns = _undeclared_site(asked), asked.text("option"), asked.text("patterns").split()
    if option not in ("exclude", "follow_only") or not patterns or site.is_collection:
        raise NotDone(400, "bad_form")
    return _change(asked, site, {option: patterns})


def _change(asked: Asked, site: Site, given: dict[str, Any]) -> Notice | Question:
    store, effect = asked.store, effects.of_options(asked.store, site, given)
    if effect and not asked.is_confirmed:
        return Question("ask_options", site.name, effect)
    change_options(store, site.id, given)
    gone = effect.erased.total + effect.hidden.total
    message = "options_saved_with_pages" if gone else "options_saved"
    notice = Notice("done", message, site.name, count=gone)
    return published(asked.backend, to_be_crawled(store, message, site.name, gone) if site.is_recrawled else notice)


def approve(asked: Asked) -> Notice:
    site = _status(asked, proposed=True).site
    if site.state == ACTIVE:
        raise NotDone(409, "already_approved", site.name)
    registry.set_state(asked.store, site, ACTIVE)
    return to_be_crawled(asked.store, "approved", site.name)


def reject(asked: Asked) -> Notice | Question:
    store, site = asked.store, _status(asked, proposed=True).site
    if site.state == REJECTED:
        raise NotDone(409, "already_rejected", site.name)
    effect = effects.of_removing_site(store, site)
    if (effect or site.run_started_at) and not asked.is_confirmed:
        return Question("ask_reject", site.name, effect)
    registry.set_state(store, site, REJECTED)
    count = effect.erased.total
    notice = Notice("done", "rejected_with_pages" if count else "rejected", site.name, count=count)
    return published(asked.backend, notice) if site.state == ACTIVE else notice


def recrawl(asked: Asked) -> Notice:
    site = _idle_site(asked)
    registry.ask_for_full_visit(asked.store, [site.id])
    return to_be_crawled(asked.store, "recrawl_asked", site.name)


def accept_hold(asked: Asked) -> Notice | Question:
    site = _idle_site(asked)
    if not site.held_since:
        raise NotDone(409, "not_held", site.name)
    if not asked.is_confirmed:
        return Question("ask_accept", site.name, run=_status(asked).last_run)
    registry.ask_to_accept_hold(asked.store, site)
    return to_be_crawled(asked.store, "accept_asked", site.name)


def is_in_config(backend: Backend, site: Site) -> bool:
    """By the file as it is now. If that cannot be read, by the file as it was last applied."""
    try:
        return is_declared(ReloadedOptions(backend.options).current(), site)
    except InputError:
        return site.declared is not None


def _status(asked: Asked, *, proposed: bool = False) -> SiteStatus:
    found = list(site_statuses(asked.store, sites.c.id == asked.number("site")))
    if not found:
        raise NotDone(404, "site_gone")
    if proposed and not found[0].site.submitted:
        raise NotDone(409, "not_proposed", found[0].site.name)
    return found[0]


def _undeclared_site(asked: Asked) -> Site:
    site = _status(asked).site
    if is_in_config(asked.backend, site):
        raise NotDone(409, "declared", site.name)
    return site


def _idle_site(asked: Asked) -> Site:
    """The end of a run sets when its site is next due, and so would undo a request made meanwhile."""
    status = _status(asked)
    if not status.site.is_recrawled:
        raise NotDone(409, "not_crawlable", status.site.name)
    if status.is_being_crawled:
        raise NotDone(409, "being_crawled", status.site.name)
    return status.site
