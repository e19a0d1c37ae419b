"""Routes for things that have an id and details."""

from abc import ABC, abstractmethod
from typing import Any

from django.db.models import Model
from rest_framework.response import Response

from recsite.core.api.views import ApiView, SerializerClass
from recsite.core.errors import ConflictError, NotFoundError, UserError

Details = dict[str, Any]


class DetailsView(ApiView, ABC):
    """`item` has the id as `public_id`, and `details` is the same with the id optional."""

    model: type[Model]
    item: SerializerClass
    details: SerializerClass

    @abstractmethod
    def find(self, public_id: str) -> Model:
        """Raises NotFoundError."""

    @abstractmethod
    def describe(self, public_id: str, given: Details) -> None:
        """Create it if need be, and set these details."""

    @abstractmethod
    def no_details(self) -> Details:
        """What a PUT sets where it gives nothing."""

    def shown(self, public_id: str, status: int = 200) -> Response:
        return Response(self.item(self.find(public_id)).data, status=status)

    def created(self) -> Response:
        given = self.validated(self.item)
        public_id = given.pop("public_id")
        if self._exists(public_id):
            raise ConflictError(
                f"The {self._noun} {public_id!r} exists already. PUT or PATCH changes it."
            )
        self.describe(public_id, given)
        return self.shown(public_id, 201)

    def replaced(self, public_id: str) -> Response:
        status = 200 if self._exists(public_id) else 201
        self.describe(public_id, self.no_details() | self._given(public_id))
        return self.shown(public_id, status)

    def changed(self, public_id: str) -> Response:
        self.find(public_id)
        self.describe(public_id, self._given(public_id))
        return self.shown(public_id)

    @property
    def _noun(self) -> str:
        return str(self.model._meta.verbose_name)

    def _exists(self, public_id: str) -> bool:
        try:
            self.find(public_id)
        except NotFoundError:
            return False
        return True

    def _given(self, public_id: str) -> Details:
        given = self.validated(self.details)
        if given.pop("public_id", public_id) != public_id:
            raise UserError(f"A {self._noun}'s id cannot be changed.")
        return given
