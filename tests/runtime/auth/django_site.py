"""A site behind Django's own login. It prints its port."""

from wsgiref.simple_server import make_server

import django
from django.conf import settings

FORM = '<form method="post">{% csrf_token %}{{ form }}</form>'
settings.configure(
    SECRET_KEY="for tests",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    LOGIN_URL="/login/",
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "site.db"}},
    INSTALLED_APPS=[f"django.contrib.{app}" for app in ("auth", "contenttypes", "sessions")],
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
    ],
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "OPTIONS": {
                "loaders": [("django.template.loaders.locmem.Loader", {"login.html": FORM})]
            },
        }
    ],
)
django.setup()


def routes():
    from django.contrib.auth.decorators import login_required
    from django.contrib.auth.views import LoginView
    from django.contrib.sessions.models import Session
    from django.http import JsonResponse
    from django.urls import path

    @login_required
    def me(request):
        return JsonResponse({"name": request.user.username, "session": request.session.session_key})

    def end_sessions(request):
        return JsonResponse({"ended": Session.objects.all().delete()[0]})

    return [
        path("login/", LoginView.as_view(template_name="login.html")),
        path("me/", me),
        path("end/", end_sessions),
    ]


def main():
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.core.wsgi import get_wsgi_application

    call_command("migrate", verbosity=0)
    for name in ("ada", "bob"):
        User.objects.create_user(name, password=f"{name}'s password")
    server = make_server("127.0.0.1", 0, get_wsgi_application())
    server.socket.listen(64)
    print(server.server_port, flush=True)
    server.serve_forever()


urlpatterns = routes()
main()
