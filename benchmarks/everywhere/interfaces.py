"""Every route, page, command and Python call. Names in braces are drawn afresh for each round."""

POST = "https://blog.example/{post}/"
NEW_POST = "https://blog.example/{new}/"
CALL = {"user": "{caller}", "service": "{service}", "response_time": 0.25}

# A round runs these in order, and deletes what it has created.
ROUTES = [
    ("GET users/{user}/similar", None),
    ("GET users/{user}/similar?limit=10&metric=cosine", None),
    ("GET users/{user}/recommendations", None),
    ("GET users/{user}/recommendations?genre=Western&year_from=2020", None),
    ("POST users/{user}/recommendations", {"exclude": ["{movie}"]}),
    ("POST recommendations", {"likes": ["{movie}"]}),
    ("GET movies/{movie}/similar", None),
    ("GET movies/{movie}/similar?user={user}&exclude_genre=Drama", None),
    ("GET users/{user}/recommendations?tag=tag1&exclude_tag=tag2", None),
    ("GET users/{user}/recommendations?offset=990", None),
    ("POST recommendations", {"seen": ["{movie}"], "dislikes": ["m1"]}),
    ("GET users/{user}/home", None),
    ("GET home", None),
    *((f"GET charts/{chart}?user={{user}}", None) for chart in ("trending", "popular", "new")),
    ("GET genres", None),
    ("GET tags", None),
    ("GET users", None),
    ("GET users?search={user}", None),
    ("GET users/{user}", None),
    ("POST users", {"user": "{new}"}),
    ("PUT users/{new}", None),
    *(
        (f"{method} users/{route}", None)
        for opinion in ("likes", "dislikes", "seen")
        for method, route in (
            ("GET", f"{{user}}/{opinion}"),
            ("PUT", f"{{new}}/{opinion}/{{movie}}"),
            ("DELETE", f"{{new}}/{opinion}/{{movie}}"),
        )
    ),
    ("POST likes", [{"user": "{new}", "movie": "{movie}"}] * 100),
    ("DELETE users/{new}", None),
    ("GET movies", None),
    ("GET movies?search=no+such+title", None),
    ("GET movies?genre=Western&tag=tag1", None),
    ("GET movies/{movie}", None),
    ("POST movies", {"movie": "{new}"}),
    ("PUT movies/{new}", {"title": "New"}),
    ("PATCH movies/{new}", {"year": 2020}),
    ("DELETE movies/{new}", None),
    ("GET service-prediction?user={caller}&service={service}", None),
    ("GET service-recommendations?user={caller}", None),
    ("GET service-recommendations?user={caller}&method=regionknn", None),
    ("GET service-recommendations?asn=64513&category=kind1", None),
    ("GET regions?limit=10", None),
    ("PUT categories/kind1", {"public": True}),
    ("GET categories", None),
    ("GET categories/kind1", None),
    ("GET categories/kind1/health", None),
    ("POST measurements", [CALL]),
    ("GET callers", None),
    ("GET callers?search={caller}", None),
    ("GET callers/{caller}", None),
    ("POST callers", {"user": "{new}"}),
    ("PUT callers/{new}", {"asn": 64513}),
    ("PATCH callers/{new}", {"country": "DE"}),
    ("DELETE callers/{new}", None),
    ("GET services", None),
    ("GET services?search={service}", None),
    ("POST services", {"service": "{new}"}),
    ("PUT services?service={new}", {"category": "new"}),
    ("PATCH services?service={new}", {"provider": "new"}),
    ("DELETE services?service={new}", None),
    (f"GET blogs/big/related?url={POST}", None),
    ("GET blogs", None),
    ("GET blogs/big", None),
    ("GET blogs/big/posts", None),
    ("GET blogs/big/posts?search=no+such+title", None),
    ("POST blogs/big/posts", {"url": NEW_POST, "title": "Generics", "text": "Type parameters"}),
    (f"PATCH blogs/big/posts?url={NEW_POST}", {"hidden": True}),
    ("PUT blogs/big/rules", {"url": NEW_POST, "related_url": POST, "rule": "pin"}),
    ("GET blogs/big/rules", None),
    (f"DELETE blogs/big/rules?url={NEW_POST}&related_url={POST}", None),
    (f"DELETE blogs/big/posts?url={NEW_POST}", None),
    ("POST blogs", {"blog": "{new}"}),
    ("PUT blogs/{new}", {"title": "New"}),
    ("PATCH blogs/{new}", {"title": "Newer"}),
    ("DELETE blogs/{new}", None),
    ("GET jobs/{job}", None),
]
# Each takes a small file, and answers with a job.
UPLOADS = [
    ("users/{new}/imports", "ratings.csv", "Date,Name,Year,Rating\n2024-01-05,Night,1999,5\n"),
    ("blogs/big/imports", "posts.csv", f"url,title,text\n{NEW_POST},New,Words\n"),
]
PAGES = [
    *("healthz", "readyz", "metrics", "widget.js", "api/docs", "api/schema"),
    "go/kind1/files/{new}.iso",
    *(
        f"admin/{page}"
        for page in (
            *("", "auth/user/", "core/apikey/", "core/apikey/add/", "core/job/"),
            "core/job/{job}/change/",
            *("movies/user/", "movies/user/?q={user}", "movies/user/import/"),
            *("movies/user/{user_key}/change/", "movies/user/{user_key}/delete/"),
            *("movies/movie/", "movies/movie/?q=no+such+title", "movies/movie/import/"),
            *("movies/movie/{key}/change/", "movies/movie/{key}/delete/"),
            *("movies/movie/{key}/merge/", "movies/movie/pick/?like={movie}&search=night"),
            *("movies/movie/front-page/?user={user}", "movies/movie/charts/"),
            *("services/category/", "services/category/of/?name=kind1"),
            *("services/caller/", "services/caller/?q={caller}", "services/caller/import/"),
            *("services/caller/{key}/change/", "services/caller/{key}/delete/"),
            *("services/caller/try/?user={caller}", "services/service/"),
            *("services/service/{key}/change/", "services/service/{key}/delete/"),
            *("services/region/", "services/region/of/?member={caller}"),
            *("blogrec/blog/", "blogrec/blog/add/", f"blogrec/blog/1/change/?url={POST}"),
            *("blogrec/blog/1/settings/", "blogrec/blog/1/import/", "blogrec/blog/1/plugin/"),
            *("blogrec/blog/1/delete/", "blogrec/post/", "blogrec/post/?q=no+such+title"),
            "blogrec/post/{key}/change/",
        )
    ),
]
READING_COMMANDS = [
    "check",
    "similar_users {user}",
    "recommend_movies {user}",
    "front_page {user}",
    "movie_chart trending",
    "similar_movies {movie}",
    "recommend_services --user {caller}",
    "predict_qos pairs.csv",
    f"related_posts big {POST}",
    "list_posts big",
    "create_key {new} --scope read",
    "probe {site}/healthz --user {new}",
]
# These go through all of the data, so they are run once, and only when asked for.
WHOLE_COMMANDS = [
    *("rebuild movies", "rebuild services", "rebuild blogs"),
    *("evaluate movies", "evaluate services", "evaluate blog big"),
    *("similar_users --all", "recommend_movies --all", "related_posts big --all"),
    *("export likes", "export measurements", "backup site.zip", "restore site.zip --overwrite"),
]
PYTHON_CALLS = [
    "find_similar_user('{user}')",
    "find_similar_users('{user}', limit=10, metric='cosine')",
    "recommend_movies('{user}')",
    "recommend_for_likes(['{movie}'])",
    "find_similar_movies('{movie}')",
    "chart('trending')",
    "home('{user}')",
    "set_likes('{new}', ['{movie}'])",
    "remove_user('{new}')",
]
