"""What the API's schema adds to its routes: their groups, and examples that the demo answers."""

from http import HTTPStatus
from typing import Any

from drf_spectacular import openapi

from recsite.core import domains

POST = "https://demo.example/demo-blog/catching-a-swarm"
NEW_POST = "https://demo.example/demo-blog/a-new-post"
MIRROR, NEW_MIRROR = "https://mirror-berlin.demo.example/", "https://mirror-oslo.demo.example/"

# By group, for each option that a request must have.
PARAMETERS = {
    "movies": {"user": "demo-001", "movie": "film-001"},
    "services": {"user": "demo-berlin-1", "service": MIRROR, "category": "mirror"},
    "blogs": {"blog": "demo", "url": POST, "related_url": NEW_POST},
}
# By operation, for the optional ones without which it has nothing to go by.
QUERIES = {
    "predict_service_quality": {"country": "DE"},
    "recommend_services": {"country": "DE", "category": "mirror"},
}
MOVIE = {
    "title": "The Long Night",
    "genres": ["Crime"],
    "tags": ["heist"],
    "released": "2021-05-14",
}
BODIES: dict[str, Any] = {
    "create_user": {"user": "bo"},
    "add_opinions": [
        {"user": "ann", "movie": "film-002"},
        {"user": "ann", "movie": "film-003", "opinion": "view", "timestamp": "2024-05-01T20:00Z"},
    ],
    "create_movie": {"movie": "the-long-night", **MOVIE},
    "put_movie": MOVIE,
    "patch_movie": {"tags": ["heist", "region:de"]},
    "recommend_movies_for_visitor": {"likes": ["film-002"], "seen": ["film-003"], "limit": 5},
    "recommend_movies_with_long_filters": {"year_from": 2000, "exclude": ["film-002"], "limit": 5},
    "create_caller": {"user": "oslo-1", "country": "NO"},
    "put_caller": {"country": "DE", "latitude": 52.5, "longitude": 13.4},
    "patch_caller": {"asn": 64496},
    "create_service": {"service": NEW_MIRROR, "category": "mirror", "country": "NO"},
    "put_service": {"category": "mirror", "country": "DE"},
    "patch_service": {"weight": 2},
    "put_category": {"public": True},
    "add_measurements": [{"user": "demo-berlin-1", "service": MIRROR, "response_time": 0.04}],
    "create_blog": {"blog": "garden", "title": "The garden"},
    "put_blog": {"title": "Demo blog", "site_url": "https://demo.example/demo-blog/"},
    "patch_blog": {"title": "Demo blog"},
    "publish_posts": {"url": NEW_POST, "title": "A new post", "text": "We caught a second swarm."},
    "set_post_visibility": {"shows_related": True},
    "pin_or_exclude_post": {"url": POST, "related_url": NEW_POST, "rule": "pin"},
}


class AutoSchema(openapi.AutoSchema):
    def get_tags(self) -> list[str]:
        """A generated client has a module or class for each tag."""
        module = type(self.view).__module__
        return [each.name for each in domains.every() if module.startswith(each.app.name)] or [
            "site"
        ]

    def get_operation(self, *args: Any, **options: Any) -> Any:
        operation = super().get_operation(*args, **options)
        if operation:
            _add_examples(operation)
            for status, response in operation["responses"].items():
                phrase = HTTPStatus(int(status)).phrase if status.isdigit() else "A refusal"
                response["description"] = response.get("description") or phrase
        return operation


def _add_examples(operation: dict[str, Any]) -> None:
    name, usual = operation["operationId"], PARAMETERS.get(operation["tags"][0], {})
    for parameter in operation.get("parameters", ()):
        examples = usual if parameter.get("required") else QUERIES.get(name, {})
        if parameter["name"] in examples:
            parameter["example"] = examples[parameter["name"]]
    if name in BODIES:
        operation["requestBody"]["content"]["application/json"]["example"] = BODIES[name]
