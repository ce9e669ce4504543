"""A Django REST Framework app in one file. Run in an empty folder, it prints its port and token."""

from wsgiref.simple_server import make_server

import django
from django.conf import settings

settings.configure(
    SECRET_KEY="for-tests",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    MEDIA_ROOT="media",
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "library.db"}},
    INSTALLED_APPS=[
        "django.contrib.auth",
        "django.contrib.contenttypes",
        "rest_framework",
        "rest_framework.authtoken",
        "drf_spectacular",
    ],
    REST_FRAMEWORK={
        "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
        "DEFAULT_AUTHENTICATION_CLASSES": [
            "rest_framework.authentication.SessionAuthentication",
            "rest_framework.authentication.BasicAuthentication",
            "rest_framework.authentication.TokenAuthentication",
        ],
        "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
        "DEFAULT_PAGINATION_CLASS": "rest_framework.pagination.PageNumberPagination",
        "PAGE_SIZE": 5,
    },
    # drf-spectacular asks for this setting wherever files are uploaded.
    SPECTACULAR_SETTINGS={"TITLE": "Library", "COMPONENT_SPLIT_REQUEST": True},
)
django.setup()

# These can be imported only once Django is set up.
# ruff: noqa: E402, RUF012
from django.contrib.auth.models import User
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from django.db import connection, models
from django.http import FileResponse
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from drf_spectacular.views import SpectacularAPIView
from rest_framework import renderers, routers, serializers, viewsets
from rest_framework.authtoken.models import Token
from rest_framework.decorators import action


class Paper(models.Model):
    title = models.CharField(max_length=100)
    state = models.CharField(choices=[("open", "open"), ("closed", "Closed")], default="open")
    scan = models.FileField(blank=True)

    class Meta:
        app_label = "library"
        ordering = ["id"]


class PaperSerializer(serializers.ModelSerializer):
    class Meta:
        model = Paper
        fields = "__all__"


class AsItIs(renderers.BaseRenderer):
    media_type, format = "application/octet-stream", "bin"


class Papers(viewsets.ModelViewSet):
    queryset = Paper.objects.all()
    serializer_class = PaperSerializer

    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    @action(detail=True)
    def download(self, request, pk):
        return FileResponse(self.get_object().scan.open(), as_attachment=True)

    @extend_schema(responses=OpenApiTypes.BINARY)
    @action(detail=True, renderer_classes=[AsItIs])
    def scan(self, request, pk):
        return self.download(request, pk)


router = routers.SimpleRouter()
router.register("papers", Papers)
urlpatterns = [*router.urls, path("schema/", SpectacularAPIView.as_view())]

call_command("migrate", verbosity=0)
with connection.schema_editor() as editor:
    editor.create_model(Paper)
Paper.objects.bulk_create(Paper(title=f"Paper {number}.") for number in range(1, 13))
Paper.objects.get(pk=1).scan.save(
    "first.png", django.core.files.base.ContentFile(bytes(range(256)))
)
token = Token.objects.create(user=User.objects.create_user("reader"))
server = make_server("127.0.0.1", 0, get_wsgi_application())
print(server.server_port, token.key, flush=True)
server.serve_forever()
