"""A movie's title, genres and tags in the form that searches compare."""

from recommender.movies.operations import titles


def folded_title(title: str) -> str:
    """Each title that it holds as `=key=` and `~loose key~`, then its words between spaces."""
    keys = {f"={key}=" for key in titles.catalogue_keys(title)}
    keys |= {f"~{key}~" for key in titles.loose_keys(title)}
    return " ".join([*sorted(keys), *titles.plain_words(title), ""]) if title else ""


def folded_labels(genres: str, tags: str) -> str:
    labels = [("genre", genres), ("tag", tags)]
    return "".join(
        folded_label(sort, name) for sort, names in labels for name in names.split("|") if name
    )


def folded_label(sort: str, name: str) -> str:
    return f"|{sort} {name.strip().casefold()}|"
