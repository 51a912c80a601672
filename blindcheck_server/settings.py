"""All settings, fed by BLINDCHECK_* variables in the environment. docs/deployment.md lists them."""

import gc
import os
import ssl
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

import dj_database_url

from blindcheck import keys
from blindcheck.assets import ASSETS
from blindcheck.errors import BadInput
from blindcheck_server import logs


def env(name: str, default: str = "") -> str:
    return os.environ.get(f"BLINDCHECK_{name}", "").strip() or default


def required(name: str) -> str:
    if not env(name):
        raise BadInput(f"Single sign-on also needs BLINDCHECK_{name}.")
    return env(name)


def provider_address(name: str) -> str:
    """Empty if the issuer's discovery document is to give it."""
    if not env(name) and not env("OIDC_ISSUER"):
        raise BadInput(f"Single sign-on also needs BLINDCHECK_OIDC_ISSUER, or else BLINDCHECK_{name}.")
    return env(name)


def database(variable: str, file: str) -> dict[str, Any]:
    persistent = {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}
    if url := env(variable):
        if not url.startswith(("postgres://", "postgresql://")):
            raise BadInput(f"BLINDCHECK_{variable} must start with postgresql://. Leave it unset to use SQLite.")
        try:
            config: dict[str, Any] = {**dj_database_url.parse(url), **persistent}
        except ValueError:
            raise BadInput(f"BLINDCHECK_{variable} is not a valid URL. Percent-encode its password.") from None
        # A server that vanishes without a word must not hold a thread for the quarter of an hour that TCP would wait.
        patience = {"connect_timeout": 5, "tcp_user_timeout": 30_000, "keepalives_idle": 15, "keepalives_interval": 5}
        return config | {"OPTIONS": patience | config.get("OPTIONS", {})}
    pragmas = "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON"
    options = {"transaction_mode": "IMMEDIATE", "timeout": 30, "init_command": pragmas}
    return {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / file, "OPTIONS": options, **persistent}


# At Python's default of 700, the search for cycles takes a sixth of a start, and a quarter of building a record.
gc.set_threshold(50_000)

# Celery and libpq obey these over any setting, and here they are meant for some other program. Every process that
# connects loads this file first. libpq's variables for passwords and certificates still apply.
FOREIGN_VARIABLES = (
    "CELERY_",
    "KOMBU_",
    "PGHOST",
    "PGPORT",
    "PGSERVICE",
    "PGDATABASE",
    "PGOPTIONS",
    "PGTARGETSESSIONATTRS",
)
for variable in [name for name in os.environ if name.startswith(FOREIGN_VARIABLES)]:
    del os.environ[variable]

DATA_DIR = keys.data_dir()
ADDRESS_FILE = DATA_DIR / "address"  # Where the web server last ran, for commands that print a link.

DEBUG = False
SECRET_KEY = keys.secret("secret")
ROOT_URLCONF = "blindcheck_server.urls"
TIME_ZONE = "UTC"
USE_I18N = False

# A process for annotators only has no judge database, and loads none of the code that knows about verdicts.
ANNOTATORS_ONLY = env("ANNOTATORS_ONLY", "0").lower() not in ("0", "false", "no")
DEMO_REPORT_LINK = env("DEMO_REPORT_LINK")

DATABASES = {"default": database("DATABASE_URL", "main.sqlite3")}
DATABASE_ROUTERS = ["blindcheck_server.router.Router"]
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
    "django_htmx",
    "accounts",
    "labelling",
]
if not ANNOTATORS_ONLY:
    if bool(env("DATABASE_URL")) != bool(env("JUDGE_DATABASE_URL")):
        raise BadInput("Set both BLINDCHECK_DATABASE_URL and BLINDCHECK_JUDGE_DATABASE_URL, or neither.")
    DATABASES["judge"] = database("JUDGE_DATABASE_URL", "judge.sqlite3")
    if all(DATABASES["judge"].get(part) == DATABASES["default"].get(part) for part in ("HOST", "PORT", "NAME")):
        raise BadInput("BLINDCHECK_JUDGE_DATABASE_URL must name a database of its own, to keep verdicts apart.")
    INSTALLED_APPS += ["judging", "validation"]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "blindcheck_server.static_files.CompressStaticMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "blindcheck_server.middleware.PolicyMiddleware",
    "blindcheck_server.once.OnceMiddleware",  # Outside the session's, so that it sees the cookies of a sign-in.
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "blindcheck_server.middleware.SizeMiddleware",
    "blindcheck_server.expired.SignInMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "blindcheck_server.middleware.ProblemMiddleware",
    "axes.middleware.AxesMiddleware",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
                "accounts.form_tag",
            ],
        },
    }
]
FORM_RENDERER = "blindcheck_server.forms.Renderer"
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True

# An upload waits here from its first byte: /tmp may be memory, and workers sweep this folder after a crash.
FILE_UPLOAD_TEMP_DIR = DATA_DIR / "uploads"
FILE_UPLOAD_TEMP_DIR.mkdir(mode=0o700, exist_ok=True)
DATA_UPLOAD_MAX_MEMORY_SIZE = 2_500_000

# The address that people type. With https, a proxy in front ends TLS and says so in X-Forwarded-Proto.
URL = env("URL").rstrip("/")
if URL and not (urlsplit(URL).scheme in ("http", "https") and urlsplit(URL).hostname and not urlsplit(URL).path):
    raise BadInput(f"BLINDCHECK_URL must look like https://blindcheck.example.com, not {URL}")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env("ALLOWED_HOSTS").replace(",", " ").split()]
if URL:
    ALLOWED_HOSTS.append(str(urlsplit(URL).hostname))
    CSRF_TRUSTED_ORIGINS = [URL]
if URL.startswith("https://"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = ["^health$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
if not (proxies := env("PROXIES", "1" if URL.startswith("https://") else "0")).isdecimal():
    raise BadInput(f"BLINDCHECK_PROXIES is the number of proxies in front of this server, not {proxies}")
PROXIES = int(proxies)

SESSION_ENGINE = "accounts.sessions"
AUTH_USER_MODEL = "accounts.User"
PASSWORD_BACKEND = "accounts.backends.Password"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", PASSWORD_BACKEND]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "/sign-in/"
LOGIN_REDIRECT_URL = "/"
CSRF_FAILURE_VIEW = "blindcheck_server.expired.stale_form"

AXES_FAILURE_LIMIT = 10
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_USERNAME_CALLABLE = "accounts.backends.throttled_name"
AXES_CLIENT_IP_CALLABLE = "blindcheck_server.proxy.client_address"
AXES_LOCKOUT_CALLABLE = "blindcheck_server.problems.locked_out"
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True

if SSO := bool(env("OIDC_CLIENT_ID")):
    AUTHENTICATION_BACKENDS.append("accounts.sso.SingleSignOn")
    AXES_WHITELIST_CALLABLE = "accounts.sso.is_callback"
    OIDC_RP_CLIENT_ID = env("OIDC_CLIENT_ID")
    OIDC_RP_CLIENT_SECRET = required("OIDC_CLIENT_SECRET")
    OIDC_ISSUER = env("OIDC_ISSUER").removesuffix("/.well-known/openid-configuration").rstrip("/")
    OIDC_OP_AUTHORIZATION_ENDPOINT = provider_address("OIDC_AUTHORIZATION_URL")
    OIDC_OP_TOKEN_ENDPOINT = provider_address("OIDC_TOKEN_URL")
    OIDC_OP_USER_ENDPOINT = provider_address("OIDC_USERINFO_URL")
    OIDC_OP_JWKS_ENDPOINT = provider_address("OIDC_JWKS_URL")
    OIDC_RP_SIGN_ALGO = "RS256"
    OIDC_USE_PKCE = True
    OIDC_CREATE_USER = False
    OIDC_TIMEOUT = 10
    LOGIN_REDIRECT_URL_FAILURE = "/sign-in/?sso=refused"

LOGGING = logs.CONFIG

CELERY_BROKER_URL = env("REDIS_URL", "memory://localhost/")
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any] = {"polling_interval": 0.05}
if env("REDIS_URL"):
    if not env("REDIS_URL").startswith(("redis://", "rediss://")):
        raise BadInput("BLINDCHECK_REDIS_URL must start with redis:// or rediss://. Leave it unset to use no broker.")
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        # Installations that share a Redis must not take each other's messages.
        "global_keyprefix": f"{DATABASES['default']['NAME']}:",
        "socket_connect_timeout": 2,
        "socket_timeout": 5,
        "socket_keepalive": True,
    }
    if env("REDIS_URL").startswith("rediss://"):
        CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": ssl.CERT_REQUIRED}  # Celery would accept any certificate.
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CHANNEL_ERROR_RETRY = CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = CELERY_WORKER_ENABLE_REMOTE_CONTROL = False  # The dispatcher sends again by itself.
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = True  # It cancels none of ours, and ends a warning.
CELERY_WORKER_HIJACK_ROOT_LOGGER = CELERY_WORKER_REDIRECT_STDOUTS = False
