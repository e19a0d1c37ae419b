from django.urls import reverse

from recsite.core import domains
from recsite.core.admin import front_page


def test_an_empty_site_shows_each_first_step_and_every_page_opens(console, command):
    command("rebuild")
    front = console.get("/admin/").text
    assert front.count("Nothing here yet") == 3
    for domain in domains.every():
        assert f'class="rs-button" href="{reverse(domain.first_step.route)}"' in front
        for page in domain.pages:
            assert console.get(reverse(page.route)).status_code == 200, page


def test_the_front_page_has_true_figures_between_builds_or_marks_them(
    console, api, command, monkeypatch
):
    def figures():
        return console.get("/admin/").context["cards"][0]["figures"]

    api("POST", "likes", [{"user": user, "movie": movie} for user in "ab" for movie in "123"])
    assert figures() == {"Users": ("2", ""), "Movies": ("3", ""), "Likes": ("6", "")}
    with monkeypatch.context() as large_site:
        large_site.setattr(front_page, "MOST_COUNTED", 3)
        assert figures()["Likes"] == ("over 3", "being built")
    command("rebuild", "movies")
    api("DELETE", "movies/3")
    assert figures() == {"Users": ("2", ""), "Movies": ("2", ""), "Likes": ("4", "")}
    monkeypatch.setattr(front_page, "MOST_COUNTED", 3)
    assert figures()["Likes"] == ("6", "at the last build")


def test_the_front_page_counts_changes_and_can_start_a_rebuild(console, command, api, run_jobs):
    command("rebuild", "movies")
    api("PUT", "users/ann/likes/1")
    assert "1 change, already in the answers" in console.get("/admin/").text
    console.post(reverse("admin:core_rebuild"), {"domain": "movies"})
    run_jobs()
    [movies, *_] = console.get("/admin/").context["cards"]
    assert movies["overview"].sizes == {"Users": 1, "Movies": 1, "Likes": 1}
    assert movies["waiting"].size == 0
