import shlex

import pytest

from recsite.core.importing.wording import for_command, for_http, option


@pytest.mark.parametrize("header", ["stars", "My Rating", "Ann's $HOME; note"])
def test_a_suggested_option_can_be_pasted_into_a_shell_or_a_request(header):
    message = option("column", f"rating={header}")
    assert shlex.split(for_command(message)) == ["--column", f"rating={header}"]
    assert for_http(message) == f"column=rating={header}"


def test_an_option_with_no_value_is_a_parameter_over_http():
    assert for_http("Name it with `--site-url`.") == "Name it with the parameter site_url."
