"""Sign-in forms are sent as a browser sends them."""

from email import message_from_bytes

import pytest

from sitebee.crawler.sources.web.login.form import find_login_form

FIELDS = "<input name=u><input type=password name=p>"
PLAIN = "u=ann&p=%C3%A9"


def form_in(html):
    return find_login_form("http://a.test/in", "text/html; charset=utf-8", html.encode())


@pytest.mark.parametrize(
    ("html", "sent"),
    [
        (f"<form method=post accept-charset='nonsense ISO-8859-1'>{FIELDS}</form>", "u=ann&p=%E9"),
        (f"<form method=post accept-charset=utf-16>{FIELDS}</form>", PLAIN),
        ("<form id=f method=post></form><input form=f name=u><input form=f type=password name=p>", PLAIN),
        (
            f"<form id=f method=post>{FIELDS}<input form=g name=x></form><input form=f type=hidden name=t value=1>",
            f"t=1&{PLAIN}",
        ),
        (f"<form method=post><input type=password name=d style='display: none'>{FIELDS}</form>", f"d=&{PLAIN}"),
        (f"<form method=post><p hidden><input type=password name=d></p>{FIELDS}</form>", f"d=&{PLAIN}"),
        (f"<form method=post><fieldset disabled><input type=password name=d></fieldset>{FIELDS}</form>", PLAIN),
        ("<form method=post><input name=u><input type=password name=p autocomplete=new-password></form>", PLAIN),
        (
            f"<form><input type=password name=n autocomplete=new-password></form><form method=post>{FIELDS}</form>",
            PLAIN,
        ),
        (f"<form method=post><input name=email tabindex=-1>{FIELDS}</form>", f"email=&{PLAIN}"),
        (
            f"<style>.x {{left: -9999px}}</style><form method=post><p class=x><input name=email></p>{FIELDS}</form>",
            f"email=&{PLAIN}",
        ),
        (f"<div hidden><form method=post><input name=email hidden>{FIELDS}</form></div>", f"email=&{PLAIN}"),
        (f"<form method=post>{FIELDS}<input type=image name=go></form>", f"go.x=0&go.y=0&{PLAIN}"),
    ],
)
def test_a_form_is_filled_in_as_a_person_would(html, sent):
    assert form_in(html).filled("ann", "é", {}).decode() == sent


def test_the_default_button_says_where_and_how_the_form_goes():
    buttons = (
        "<button type=button>Show</button><button formaction=/go formmethod=post>In</button><button formaction=/no>"
    )
    assert form_in(f"<form action=/other>{FIELDS}{buttons}</form>").action == "http://a.test/go"


def test_a_multipart_form_is_sent_as_one():
    form = form_in(f"<form method=post enctype=multipart/form-data>{FIELDS}</form>")
    message = message_from_bytes(f"Content-Type: {form.content_type}\r\n\r\n".encode() + form.filled("ann", "pw", {}))
    sent = {part.get_param("name", header="Content-Disposition"): part.get_payload() for part in message.get_payload()}
    assert sent == {"u": "ann", "p": "pw"}
