import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.urls import reverse

from recsite.core.admin import roles

PASSWORD = "a long pass phrase"
PAGES = ["auth_user_changelist", "movies_import", "movies_movie_changelist", "blogrec_blog_add"]


@pytest.fixture(autouse=True)
def quick_hashing(settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


@pytest.mark.parametrize(
    ("role", "statuses"),
    [
        ("Administrator", [200, 200, 200, 200]),
        ("Editor", [403, 200, 200, 200]),
        ("Blogs editor", [403, 403, 403, 200]),
        ("Viewer", [403, 403, 200, 403]),
    ],
)
def test_a_new_account_can_sign_in_and_do_what_its_role_allows(console, role, statuses):
    form = {"username": "bo", "role": role, "password1": PASSWORD, "password2": PASSWORD}
    assert console.post(reverse("admin:auth_user_add"), form).status_code == 302
    bo = Client()
    bo.post("/admin/login/", {"username": "bo", "password": PASSWORD})
    assert [bo.get(reverse(f"admin:{page}")).status_code for page in PAGES] == statuses
    assert roles.role_of(User.objects.get(username="bo")) == role


def test_a_new_role_replaces_the_old_but_never_one_s_own(console):
    for account in User.objects.create_superuser("bo"), User.objects.get(username="admin"):
        form = {"username": account.username, "role": "Viewer"}
        form |= dict.fromkeys(["is_active", "is_staff", "is_superuser"], "on")
        page = console.post(reverse("admin:auth_user_change", args=[account.pk]), form)
        assert page.status_code == 302
    assert {it.username: roles.role_of(it) for it in User.objects.all()} == {
        "admin": "Administrator",
        "bo": "Viewer",
    }
