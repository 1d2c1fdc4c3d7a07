"""A thread is the hit for its messages, though each has a page of its own."""

from tests.website import page

TEXT = "The {} stops working after a long night in the cold, and nobody here knows why it does."


def holder(title, *messages):
    return page(
        title, "".join(f'</p><p><a href="{url}">{text}</a></p><p>{TEXT.format(w)}' for url, text, w in messages)
    )


def test_only_a_thread_takes_the_text_of_a_numbered_page(sitebee):
    sitebee.index(
        {
            "index.html": holder("Home", ("note5.html", "permalink", "feeder")),
            "note5.html": page("Note 5", TEXT.format("feeder")),
            "issue1.html": holder("Cold nights", ("msg1.html", "view", "smoker"), ("msg2.html", "view", "extractor")),
            "msg1.html": page("Message 1", TEXT.format("smoker")),
            "msg2.html": page("Message 2", f"{TEXT.format('extractor')}</p><p>Only this page tells of the propolis."),
            "season2.html": holder("The second season", ("day3.html", "Day 3", "heater")),
            "day3.html": page("Day 3", TEXT.format("heater")),
        }
    )

    def found(query):
        return [hit.url.rpartition("/")[2] for hit in sitebee.search(query).hits]

    assert found("smoker") == found("extractor") == ["issue1.html"]
    assert found("propolis") == ["msg2.html"]
    assert found("message 1")[0] == "msg1.html"
    assert "note5.html" in found("feeder")
    assert "day3.html" in found("heater")
