import lxml.html
from django.urls import reverse

from recsite.core.models import ApiKey
from tests.conftest import Api


def test_a_reload_makes_no_second_key_and_leads_to_the_page_that_revokes_it(console):
    form = {"name": "site", "scope": "read", "csrfmiddlewaretoken": "one showing"}
    first = console.post(reverse("admin:core_apikey_add"), form)
    key = lxml.html.fromstring(first.text).get_element_by_id("new-key").text
    reloaded = console.post(reverse("admin:core_apikey_add"), form, follow=True)
    assert ApiKey.objects.count() == 1
    assert "shown only once" in reloaded.text
    assert key not in reloaded.text

    assert Api(key)("GET", "movies").status_code != 401
    [revoke] = lxml.html.fromstring(reloaded.text).xpath("//form[button='Revoke']/@action")
    assert "no longer works" in console.post(revoke, follow=True).text
    assert Api(key)("GET", "movies").status_code == 401
