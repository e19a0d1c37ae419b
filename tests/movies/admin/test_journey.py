"""A developer tries Recsite for a film site, in a browser."""

import pytest
from playwright.sync_api import expect

CATALOGUE = """movie,title,genres
1,Alien (1979),Horror
2,Aliens (1986),Horror
3,<b>Heat</b> (1995),Crime
4,"Thing, The (1982)",Horror
"""
LIKES = "user,movie\nann,1\nann,2\nbob,1\nbob,2\nbob,4\ncat,3\n"
EXPORT = "Date,Name,Year,Letterboxd URI,Rating\n2024-01-01,Alien,1983,https://boxd.it/a,5\n"


@pytest.mark.slow
def test_from_uploads_to_recommendations(real_site, page, write):
    site = real_site.serve("--workers", 1)
    site.sign_in(page)

    def finish(button):
        page.get_by_role("button", name=button, exact=True).click()
        expect(page.locator("#job h2").first).to_contain_text("done", timeout=60_000)

    def upload(link, name, text, **fields):
        page.get_by_role("link", name=link).first.click()
        page.set_input_files("[name=file]", write(text, name))
        for field, value in fields.items():
            page.fill(f"[name={field}]", value)
        page.get_by_role("button", name="Preview", exact=True).click()
        expect(page.locator("#job")).to_contain_text("To be stored", timeout=60_000)
        finish("Import")

    upload("Import movies", "movies.csv", CATALOGUE)
    upload("Import likes", "likes.csv", LIKES)
    upload("Import likes", "ratings.csv", EXPORT, user="dee")
    expect(page.locator("#job")).to_contain_text("letterboxd-alien-1983")

    page.goto(f"{site.url}/admin/movies/movie/?origin=unmatched")
    page.get_by_role("link", name="Alien").click()
    page.get_by_role("link", name="Merge into another movie").click()
    page.fill("#id_search", "alien")
    page.get_by_role("button", name="Search").click()
    page.get_by_label("Alien (1979)").check()
    finish("Merge")

    expect(page.get_by_role("link", name="Go to Alien")).to_be_visible()
    page.get_by_role("link", name="Users").click()
    page.get_by_role("link", name="dee").click()
    best = page.locator("#recommended tbody tr").first
    expect(best).to_contain_text("Aliens (1986)")
    expect(best).to_contain_text("For fans of Alien (1979)")

    page.get_by_role("link", name="Pick a few films").click()
    expect(page.locator("#recommended")).to_contain_text("<b>Heat</b> (1995)")
    page.fill("#id_search", "thing")
    page.get_by_role("button", name="Show").click()
    page.locator("#found").get_by_role("button").click()
    expect(best).to_contain_text("For fans of Thing, The (1982)")
    page.get_by_role("button", name="Remove Thing").click()
    expect(best).to_contain_text("Trending")
