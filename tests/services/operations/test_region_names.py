import pytest

NAMES = {"DE": "Europe", "US": "America", "JP": "Asia"}


@pytest.fixture
def name(console):
    def give(member, text):
        response = console.post(f"/admin/services/region/of/?member={member}", {"name": text})
        assert response.status_code == 302

    return give


@pytest.fixture
def names(api, measure, rebuild, name):
    """Names three regions of three callers. Returns a function that builds, and lists them."""
    for country in NAMES:
        measure(*((f"{country}{seat}", "s", 1) for seat in range(3)), country=country)
    rebuild()
    for country, text in NAMES.items():
        name(f"{country}0", text)

    def read():
        rebuild()
        return {each["starting_groups"][0]: each["name"] for each in api.results("regions")}

    return read


def test_a_name_stays_with_most_of_its_members(api, names):
    api("PATCH", "callers/DE0", {"country": "US"})
    api("PATCH", "callers/US0", {"country": "BR"})
    api("DELETE", "callers/JP0")
    assert names() == NAMES | {"BR": ""}


def test_a_name_outlives_all_of_its_first_members(api, measure, names):
    measure(("later", "s", 1), country="JP")
    names()
    for seat in range(3):
        api("DELETE", f"callers/JP{seat}")
    assert names() == NAMES


def test_a_removed_name_does_not_go_to_those_who_left(api, names, name):
    api("PATCH", "callers/DE0", {"country": "BR"})
    names()
    name("DE1", "")
    name("JP1", "America")
    assert names() == {"DE": "", "BR": "", "US": "America", "JP": "America"}
