import pytest

from blogrec.serving.editions import find_editions


@pytest.mark.parametrize(
    "translated",
    ["https://b.example/en/{}/", "https://en.b.example/{}/", "https://b.example/{}/?lang=en"],
)
def test_a_language_code_that_repeats_other_addresses_is_an_edition(translated):
    urls = [each.format(n) for each in ("https://b.example/{}/", translated) for n in range(3)]
    assert find_editions(urls, [""] * 6) == [""] * 3 + ["en"] * 3


@pytest.mark.parametrize(("locale", "edition"), [("it-it", "it"), ("en-us", ""), ("", "")])
def test_a_folder_named_like_a_language_is_one_only_if_the_source_marks_it(locale, edition):
    urls = ["https://b.example/bees/", "https://b.example/it/linux/"]
    assert find_editions(urls, ["en-us", locale]) == ["", edition]
