from django.contrib import admin
from django.urls import path
from django.views.generic import ListView
from notes.models import Note

urlpatterns = [
    path("", ListView.as_view(model=Note, ordering="id")),
    path("admin/", admin.site.urls),
]
