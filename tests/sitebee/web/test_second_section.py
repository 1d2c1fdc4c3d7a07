"""The search page shows both of the two best answers, even when they are on one page."""


def test_a_second_section_is_shown_with_its_snippet_as_text(server, sitebee):
    sections = "<h2 id=young>Young</h2><p>Feed a wombat milk.<h2 id=old>Old</h2><p>Feed a wombat &lt;b&gt;grass."
    sitebee.index({"care.html": f"<title>Care</title>{sections}"})
    shown = server.get("", q="feed wombat").text
    assert shown.count('class="snippet"') == 2 and shown.count("care.html#old") == 1
    assert "milk." in shown and "&lt;b&gt;grass." in shown
