from django.urls import path

from recommender.movies.api import (
    front_page,
    imports,
    labels,
    movies,
    opinions,
    recommendations,
    users,
)
from recommender.movies.constants import CHARTS, Kind

# Routes are tried in order, so the busiest come first.
urlpatterns = [
    path("users/<str:user>/similar", users.SimilarUsersView.as_view()),
    path("users/<str:user>/recommendations", recommendations.UserRecommendationsView.as_view()),
    path("movies/<str:movie>/similar", recommendations.SimilarMoviesView.as_view()),
    path("recommendations", recommendations.VisitorRecommendationsView.as_view()),
    path("users/<str:user>/home", front_page.HomeView.as_view()),
    path("home", front_page.VisitorHomeView.as_view()),
    *map(front_page.chart_route, CHARTS),
    *opinions.opinion_routes("likes", Kind.LIKE),
    *opinions.opinion_routes("dislikes", Kind.DISLIKE),
    *opinions.opinion_routes("seen", Kind.SEEN),
    path("likes", opinions.LikesView.as_view()),
    path("users", users.UsersView.as_view()),
    path("users/<str:user>", users.UserView.as_view()),
    path("users/<str:user>/imports", imports.ImportsView.as_view()),
    path("movies", movies.MoviesView.as_view()),
    path("movies/<str:movie>", movies.MovieView.as_view()),
    path("genres", labels.GenresView.as_view()),
    path("tags", labels.TagsView.as_view()),
]
