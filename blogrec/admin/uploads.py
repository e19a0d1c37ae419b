from collections.abc import Mapping
from typing import Any

from django import forms
from django.urls import reverse

from blogrec import tasks
from blogrec.models import Blog
from recsite.core.admin.forms import UploadForm
from recsite.core.limits import ID_LENGTH, URL_LENGTH


class PostsForm(UploadForm):
    kind = tasks.import_posts
    title = "Import posts into {blog}"
    route = "admin:blogrec_blog_import"
    rights = ("blogrec.change_blog", "blogrec.add_post", "blogrec.change_post")
    usual = ("site_url",)
    introduction = (
        "A Blogger, WordPress or Ghost export; a feed; a zip of a built site; or JSON Lines or a"
        " table with url, title and html or text. The file is deleted once it has been imported."
    )
    site_url = forms.CharField(
        label="Site URL",
        required=False,
        max_length=URL_LENGTH,
        help_text="Only if the file holds no addresses, as with Ghost.",
    )
    post_type = forms.CharField(
        required=False,
        max_length=ID_LENGTH,
        help_text="For a WordPress export whose articles are of a custom type, such as recipe.",
    )
    restore = forms.BooleanField(
        required=False,
        help_text="Believe the file even if it is old, so withdrawn posts that it lists come back.",
    )
    decimal = None  # type: ignore[assignment]

    @classmethod
    def url(cls, arguments: Mapping[str, Any]) -> str:
        blog = Blog.objects.filter(public_id=arguments.get("blog", "")).first()
        return reverse(cls.route, args=[blog.pk]) if blog else ""
