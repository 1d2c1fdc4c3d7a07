"""What an owner can decide on /admin."""

from collections.abc import Callable

from sitebee.indexing.text.cleaning import one_line
from sitebee.settings import InputError, SitebeeError
from sitebee.web.admin import page_actions, site_actions, steering
from sitebee.web.admin.notices import Asked, NotDone, Notice, Question

_DECISIONS: dict[str, Callable[[Asked], Notice | Question]] = {
    "add_site": site_actions.add,
    "remove_site": site_actions.remove,
    "save_options": site_actions.save_options,
    "leave_out": site_actions.leave_out,
    "approve": site_actions.approve,
    "reject": site_actions.reject,
    "recrawl": site_actions.recrawl,
    "accept_hold": site_actions.accept_hold,
    "take_down": page_actions.take_down,
    "take_down_page": page_actions.take_down_page,
    "let_in": page_actions.let_in,
    "pin": steering.pin,
    "add_synonym": steering.add_synonym,
    "delete_rule": steering.delete,
}


def decide(asked: Asked) -> Notice | Question:
    try:
        if (decision := _DECISIONS.get(asked.text("action"))) is None:
            raise NotDone(400, "bad_form")
        return decision(asked)
    except NotDone as refusal:
        return refusal.notice
    except InputError:
        return NotDone(400, "bad_address", one_line(asked.text("url"))).notice
    except SitebeeError as error:
        return NotDone(503, "store_failed", detail=str(error)).notice
