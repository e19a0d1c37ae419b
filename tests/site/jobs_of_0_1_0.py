# ruff: noqa: F821
"""For the shell of version 0.1.0, given FEED and TEXT. It queues and names every kind of job."""

from django.core.files.uploadedfile import SimpleUploadedFile

from blogrec import blogs
from blogrec import tasks as blog_tasks
from recommender.movies import catalogue, merging, opinions
from recommender.movies import tasks as movie_tasks
from recommender.services import tasks as service_tasks
from recsite.core import jobs, rebuilds, tasks
from recsite.core.models import Change, Job


def upload(kind, name, text, **fields):
    """As the console does, which sends the fields that were left empty too."""
    empty = {"encoding": "", "date_order": "", "decimal": ""}
    kind.enqueue(upload=SimpleUploadedFile(name, text.encode()), **empty, **fields)


for user, movie in ("ann", "2"), ("logged", "1"), ("logged", "2"):
    opinions.put(user, movie, opinions.Kind.LIKE)
assert "logged/2" in str(list(Change.objects.values_list("touched")))

catalogue.delete("gone")
merging.merge("twin", "1")
likes, ratings = "user,movie\ncy,3\n", "Const,Your Rating,Date Rated,Title,Title Type,Year\n"
ratings += "tt0113277,9,2024-01-01,Heat,Movie,1995\n"
upload(movie_tasks.import_likes, "likes.csv", likes, user="", scale=None, min_rating=None)
upload(movie_tasks.import_export, "ratings.csv", ratings, user="di")
upload(movie_tasks.import_movies, "movies.csv", "movie,title\n3,Alien\n")

calls = "user,service,response_time_ms\nberlin,eu,20\n"
options = {"holds": "measurements", "unit": "", "metric": "", "user": "", "category": ""}
upload(service_tasks.import_measurements, "calls.csv", calls, **options)

posts = f'url,title,text\nhttps://notes.example/sowing,Sowing,"{TEXT}"\n'
upload(blog_tasks.import_posts, "posts.csv", posts, blog="uploaded", site_url="", restore=False)
blogs.describe("fetched", {"source": FEED})
blog_tasks.refresh.enqueue(blog="fetched", thorough=True)
blog_tasks.update_lists.enqueue(blog="fetched")
blog_tasks.evaluate.enqueue(blog="fetched")

rebuilds.full_build.enqueue(domain="services")
rebuilds.fold.enqueue(domain="movies")
tasks.clean_up.enqueue()
waiting = dict(Job.objects.filter(state="queued").values_list("pk", "kind"))
assert set(waiting.values()) == set(jobs._kinds)
print(*waiting)
