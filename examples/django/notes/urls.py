from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import LoginView
from django.shortcuts import render
from django.urls import path

from .models import Note


@login_required
def index(request):
    return render(request, "notes.html", {"notes": Note.objects.all()})


urlpatterns = [path("", index), path("login/", LoginView.as_view())]
