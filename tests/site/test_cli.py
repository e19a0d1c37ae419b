def test_the_bare_command_lists_ours_alone(real_site):
    names = {line.split()[0] for line in real_site.run().stdout.splitlines() if line[:2] == "  "}
    assert {"serve", "import_likes", "probe", "import_posts"} <= names
    assert not {"flush", "runserver", "axes_reset"} & names


def test_results_are_utf_8_whatever_the_locale(real_site, write):
    real_site.env["PYTHONIOENCODING"] = "ascii"
    real_site.run("import_movies", write("movie,title\n1,千と千尋\n"), "--no-rebuild")
    assert "千と千尋" in real_site.run("export", "movies", encoding="utf-8").stdout
