import pytest


@pytest.fixture
def published_example(command, write):
    """U1 = {1, 3, 7}, U2 = {3, 5} and U3 = {1, 3, 4, 9}."""
    likes = {"U1": [1, 3, 7], "U2": [3, 5], "U3": [1, 3, 4, 9]}
    rows = "".join(f"{user},{movie}\n" for user, movies in likes.items() for movie in movies)
    command("import_likes", write("user,movie\n" + rows, "example.csv"))
