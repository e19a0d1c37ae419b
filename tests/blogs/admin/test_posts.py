import pytest
from django.contrib.auth.models import Permission, User
from django.test import Client

from blogrec.models import Blog, Content, Post
from tests.blogs.mock_blogs import URLS, related

LIST = "/admin/blogrec/post/"

pytestmark = pytest.mark.usefixtures("notes")


def key(number):
    return Post.objects.get(url=URLS[number]).pk


@pytest.fixture
def choose(console):
    """Acts on the first post's page, and returns the rows that it then shows, by address."""

    def act(action, url=""):
        form = {"action": action, "url": url}
        page = console.post(f"{LIST}{key(0)}/choose/", form, follow=True)
        return {row.post.url: row for row in page.context["rows"]}

    return act


def test_a_posts_page_says_why_and_takes_the_owners_word(console, api, choose):
    shared = choose("pin", "/19/")[URLS[1]].shared
    assert "seedlings" in shared.words and "tomato seedlings" in shared.phrases
    assert shared.tags == ["tomatoes"]
    assert related(api, URLS[0])[0] == URLS[19]
    refused = console.post(f"{LIST}{key(0)}/choose/", {"action": "pin", "url": "/0"}, follow=True)
    assert "related to itself" in refused.text and "up to 5 minutes" in refused.text


def test_each_row_says_what_readers_see(api, choose):
    for number in (16, 17, 18, 19):
        choose("pin", URLS[number])
    api("PATCH", "blogs/notes/posts", {"hidden": True}, url=URLS[18])
    api("DELETE", "blogs/notes/posts", url=URLS[19])
    rows = choose("exclude", URLS[2])
    assert [url for url, row in rows.items() if row.is_seen] == related(api, URLS[0])
    assert rows[URLS[17]].state == "Shown as number 2, as you pinned it"
    assert rows[URLS[18]].state == "Pinned, but not shown: it is hidden from every list"
    assert rows[URLS[19]].state.startswith("Pinned, but not shown: it has been withdrawn")
    assert rows[URLS[2]].state == "Not shown: you excluded it"
    assert not any(row.is_seen for row in choose("turn off").values())


def test_an_unpinned_post_keeps_its_row(choose, run_jobs):
    choose("pin", URLS[1])
    assert "being worked out" in choose("clear", URLS[1])[URLS[1]].state
    run_jobs()
    assert choose("unhide")[URLS[1]].state == "Shown as number 1"


def test_a_post_is_withdrawn_once_that_is_confirmed(console, api):
    assert "Withdraw 1 post?" in console.get(f"{LIST}{key(1)}/withdraw/").text
    assert URLS[1] in related(api, URLS[0])
    console.post(f"{LIST}{key(1)}/withdraw/", {"confirmed": "yes"})
    assert URLS[1] not in related(api, URLS[0])
    assert not Content.objects.filter(post=key(1)).exists()


def test_several_posts_are_withdrawn_from_the_list(console, listed):
    form = {"action": "withdraw_selected", "_selected_action": [key(1), key(2)]}
    assert "Withdraw 2 posts?" in console.post(LIST, form).text and len(listed()) == 20
    console.post(LIST, form | {"confirmed": "yes"})
    assert listed() == URLS[:1] + URLS[3:]


def test_staff_who_may_only_look_cannot_withdraw(listed):
    user, client = User.objects.create(username="ann", is_staff=True), Client()
    user.user_permissions.add(Permission.objects.get(codename="view_post"))
    client.force_login(user, backend="django.contrib.auth.backends.ModelBackend")
    shown = client.get(f"{LIST}{key(1)}/change/").text
    assert "Withdraw" not in shown and f"/blog/{Blog.objects.get().pk}/" not in shown
    form = {"action": "withdraw_selected", "_selected_action": [key(1)], "confirmed": "yes"}
    client.post(LIST, form)
    assert client.post(f"{LIST}{key(1)}/withdraw/", form).status_code == 403
    assert len(listed()) == 20


def test_posts_are_listed_newest_first_and_found_by_any_form_of_address(console, load):
    load([{"url": "https://notes.example/undated/", "title": "U"}], "--no-rebuild")

    def found(words=""):
        return [post.url for post in console.get(LIST, {"q": words}).context["cl"].result_list]

    assert found() == [*reversed(URLS), "https://notes.example/undated/"]
    for typed in ("notes.example/7", "www.notes.example/7/", "/7/", "http://notes.example/7"):
        assert found(typed) == [URLS[7]]
    assert found(f"{URLS[3]}, {URLS[7]}") == [URLS[7], URLS[3]]
