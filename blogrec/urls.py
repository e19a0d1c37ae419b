from django.urls import path

from blogrec.api import blogs, posts

urlpatterns = [
    path("blogs/<str:blog>/posts", posts.PostsView.as_view()),
    path("blogs/<str:blog>/rules", posts.RulesView.as_view()),
    path("blogs/<str:blog>/refresh", blogs.RefreshView.as_view()),
    path("blogs/<str:blog>/imports", blogs.ImportsView.as_view()),
    path("blogs/<str:blog>", blogs.BlogView.as_view()),
    path("blogs", blogs.BlogsView.as_view()),
]
