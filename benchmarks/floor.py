"""The floor: a DRF view that runs one raw `SELECT 1`, on the site's own server and database.

python -m benchmarks.floor PORT usual|own

It stands behind Django's usual middleware, or behind the lighter middleware of our own API.
"""

import gc
import os
import sys

import django
from django.conf import settings
from django.db import connection
from django.urls import path

from recsite import settings as site_settings

USUAL_MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]

urlpatterns = []


def start():
    ours = {name: value for name, value in vars(site_settings).items() if name.isupper()}
    middleware = {"usual": USUAL_MIDDLEWARE, "own": ours["MIDDLEWARE"]}[sys.argv[2]]
    settings.configure(**ours | {"MIDDLEWARE": middleware, "ROOT_URLCONF": __name__})
    django.setup()

    from rest_framework.response import Response
    from rest_framework.views import APIView

    from recsite.wsgi import application

    class Floor(APIView):
        def get(self, request):
            with connection.cursor() as cursor:
                cursor.execute("SELECT 1")
                return Response({"result": cursor.fetchone()[0]})

    urlpatterns.append(path("api/v1/floor", Floor.as_view()))
    gc.freeze()
    return application


if __name__ == "__main__":
    application = start()
    from recsite.server import children

    with children.shared_metrics():
        children.web("127.0.0.1", int(sys.argv[1]), os.process_cpu_count(), lambda: application)
