import pytest

from sitebee.indexing.page.masks import Mask

SITE = "https://site.test/"


@pytest.mark.parametrize(
    "pair",
    [
        *(
            f"{name}=abc"
            for name in ["token", "key", "auth", "sig", "password", "access_token", "apiKey", "X-Amz-Signature"]
        ),
        "v=9f86d081884c7d659a2f",
        "share=123e4567-e89b-12d3-a456-426614174000",
        "t=Zk3Jq9xT2bLm%3D%3D",
        "9f86d081884c7d659a2f",
    ],
)
def test_a_secret_parameter_of_the_seed_is_dropped(pair):
    assert Mask(1, f"{SITE}?lang=en&{pair}").url(f"{SITE}a?{pair}&lang=en") == f"{SITE}a?lang=en"


@pytest.mark.parametrize(
    "pair",
    [
        "lang=en",
        "page_id=2",
        "author=ann",
        "keyword=bee",
        "design=1",
        "p=2024-spring-release-notes",
        "q=getElementById",
    ],
)
def test_an_ordinary_parameter_of_the_seed_stays(pair):
    assert Mask(1, f"{SITE}?{pair}&token=abc").url(f"{SITE}?{pair}&token=abc") == f"{SITE}?{pair}"


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        (f"{SITE}a?TOKEN=renewed", f"{SITE}a"),
        (f"{SITE}a?t=s3cr3t-value&n=1", f"{SITE}a?n=1"),
        (f"{SITE}a?next=%2F%3Ftoken%3Ds3cr3t-value", f"{SITE}a"),
        (f"{SITE}s/s3cr3t-value/a", f"{SITE}s/***/a"),
        ("https://other.test/?token=theirs&ours=s3cr3t-value", "https://other.test/?token=theirs"),
    ],
)
def test_a_secret_is_masked_wherever_it_recurs(url, shown):
    assert Mask(1, f"{SITE}?token=s3cr3t-value").url(url) == shown
