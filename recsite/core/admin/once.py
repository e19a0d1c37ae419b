"""Forms that act once, however often they are sent."""

from collections.abc import Callable
from datetime import timedelta
from functools import wraps
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.crypto import salted_hmac

from recsite.core.models import SentForm

REMEMBERED = timedelta(days=1)


def acts_once(view: Callable[..., HttpResponse], notice: str = "") -> Callable[..., HttpResponse]:
    """After a reload or a double click, go where the first answer's `Location` pointed.

    An answer with no such header, such as a form with errors, has not acted. The view runs in a
    transaction, for which a second request waits, so it should be quick.
    """

    @wraps(view)
    def guarded(request: HttpRequest, *args: Any, **options: Any) -> HttpResponse:
        # Django masks the CSRF token afresh for each page, so it tells one showing from the next.
        if "csrfmiddlewaretoken" not in request.POST:
            return view(request, *args, **options)
        content = repr([request.user.pk, request.path, sorted(request.POST.lists())])
        digest = salted_hmac(__name__, content, algorithm="sha256").hexdigest()
        SentForm.objects.filter(sent__lt=timezone.now() - REMEMBERED).delete()
        with transaction.atomic():
            sent, is_first = SentForm.objects.get_or_create(digest=digest)
            if not is_first:
                messages.info(request, notice)
                return redirect(sent.location)
            response = view(request, *args, **options)
            sent.location = response.get("Location", "")
            if sent.location:
                sent.save()
            else:
                sent.delete()
            return response

    return guarded
