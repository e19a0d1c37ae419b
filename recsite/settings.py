"""Django's settings, derived from `recsite.environment`."""

import os
from datetime import timedelta
from typing import Any

from django.utils.functional import lazy

from recsite.core import limits
from recsite.core.storage.secret_key import generated_secret
from recsite.environment import Environment

_environment = Environment()
_public = _environment.public_url()
_storage = _environment.storage_url()

DEMO = _environment.demo
DATA_ROOT = _environment.data_root
DATA_DIR = _environment.data_dir
PUBLIC_URL = f"{_public.scheme}://{_public.netloc}" if _public else None
SHARED_STORAGE = _storage is not None
BROKER_URL = _environment.broker_url()
TRUSTED_PROXIES = _environment.networks("RECSITE_TRUSTED_PROXIES")
FETCH_ALLOW = _environment.networks("RECSITE_FETCH_ALLOW")
GEOIP_DATABASES = [
    path for kind in ("CITY", "ASN") if (path := _environment.file(f"RECSITE_GEOIP_{kind}"))
]
COUNTRY_HEADER = _environment.header_name("RECSITE_COUNTRY_HEADER", "CF-IPCountry")
REGIONKNN = os.environ.get("RECSITE_REGIONKNN", "")

# Security

DEBUG = False
# Lazy, so that a command that signs nothing leaves no data folder behind.
SECRET_KEY = _environment.secret_key() or lazy(generated_secret, str)()
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if _public:
    ALLOWED_HOSTS.append(_public.netloc.removesuffix(f":{_public.port}"))
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if _public and _public.scheme == "https":
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_HSTS_SECONDS = int(timedelta(days=30).total_seconds())
    # These ask for `includeSubDomains` and `preload`, which would bind the owner's other sites.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
# Cookies ignore ports, so the demo and a real site on one machine need different names.
SESSION_COOKIE_NAME = "recsite_demo_session" if DEMO else "recsite_session"
DATA_UPLOAD_MAX_MEMORY_SIZE = limits.REQUEST_BYTES

AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword")
]
AXES_FAILURE_LIMIT = limits.LOGIN_FAILURES
AXES_COOLOFF_TIME = limits.LOGIN_LOCKOUT
AXES_CLIENT_IP_CALLABLE = "recsite.core.middleware.client_address"
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_ENABLE_ADMIN = AXES_VERBOSE = False
AXES_DISABLE_ACCESS_LOG = True
AXES_LOCKOUT_CALLABLE = "recsite.core.error_pages.locked_out"
CSRF_FAILURE_VIEW = "recsite.core.error_pages.form_expired"
LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"

# The site

INSTALLED_APPS = [
    "recsite",
    "recsite.core",
    "recommender.movies",
    "recommender.services",
    "blogrec",
    "unfold",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "recsite.core.observability.metrics.timing",
    "recsite.core.middleware.forwarding",
    "django.middleware.security.SecurityMiddleware",
    "recsite.core.middleware.api_shortcut",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
    "recsite.core.middleware.GuardPages",
]
# Routes that skip the middleware after `api_shortcut`.
SESSIONLESS_PREFIXES = ("/api/v1/", "/go/")
ROOT_URLCONF = "recsite.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "recsite.console.site_context",
            ],
        },
    },
]
USE_I18N = False
TIME_ZONE = "UTC"
STATIC_URL = "/static/"
# Static files are served from the installed packages, so there is nothing to collect.
WHITENOISE_USE_FINDERS = True

# Data

_database = _environment.database()
if _database["ENGINE"].endswith("sqlite3"):
    _database["ENGINE"] = "recsite.core.db.sqlite"
    _database["OPTIONS"] = {"transaction_mode": "IMMEDIATE", "timeout": limits.LOCK_WAIT_SECONDS}
# Connections stay open: reconnecting for each request is ten times slower.
DATABASES = {"default": _database | {"CONN_MAX_AGE": None}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

STORAGES: dict[str, dict[str, Any]] = {
    "default": {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
MEDIA_ROOT = DATA_DIR
if _storage:
    STORAGES["default"] = {
        "BACKEND": "recsite.core.storage.s3.ImpatientS3Storage",
        "OPTIONS": {"bucket_name": _storage.netloc, "location": _storage.path.strip("/")},
    }

# Interfaces

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_PARSER_CLASSES": ["recsite.core.api.parsers.BoundedJSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["recsite.core.api.rendering.FastJSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "recsite.schema.AutoSchema",
    "EXCEPTION_HANDLER": "recsite.core.api.problems.handle_exception",
    "UNAUTHENTICATED_USER": None,
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS: dict[str, Any] = {
    "TITLE": "Recsite demo (generated data)" if DEMO else "Recsite",
    "DESCRIPTION": "Recommendations for movies, web services and blog posts.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "APPEND_COMPONENTS": {"securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}},
    "POSTPROCESSING_HOOKS": [],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
}
UNFOLD = {
    "SITE_TITLE": "Recsite",
    "SITE_HEADER": "Recsite",
    "SITE_SYMBOL": "recommend",
    "SITE_URL": None,
    "SITE_FAVICONS": [{"rel": "icon", "href": f"{STATIC_URL}core/icon.svg"}],
    "STYLES": [f"{STATIC_URL}core/console.css"],
    "SCRIPTS": [f"{STATIC_URL}core/console.js"],
    "SHOW_HISTORY": False,
    "DASHBOARD_CALLBACK": "recsite.core.admin.front_page.context",
    "SIDEBAR": {"navigation": "recsite.console.navigation"},
}
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": {"()": "recsite.core.observability.logs.SecretlessFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"level": "ERROR"}, "recsite.core.jobs": {"level": "INFO"}},
}
