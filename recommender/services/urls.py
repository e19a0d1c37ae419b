from django.urls import path

from recommender.services.api import catalogue, categories, measurements, predictions, regions

urlpatterns = [
    path("service-recommendations", predictions.RecommendationsView.as_view()),
    path("service-prediction", predictions.PredictionView.as_view()),
    path("measurements", measurements.MeasurementsView.as_view()),
    path("regions", regions.RegionsView.as_view()),
    path("services", catalogue.ServicesView.as_view()),
    path("categories", categories.CategoriesView.as_view()),
    path("categories/<str:category>", categories.CategoryView.as_view()),
    path("categories/<str:category>/health", categories.CategoryHealthView.as_view()),
    path("callers", catalogue.CallersView.as_view()),
    path("callers/<str:user>", catalogue.CallerView.as_view()),
]
