"""What a page's address says of its kind."""

import re

from blogrec.serving.addresses import Address

_SELECTION = r"/(tags?|categor(y|ies)|authors?|search/label)(/|$|\.html?$)"
_LIST = (
    _SELECTION + r"|/page/\d+(/|$)|/page\d+$|/index\d+\.html$"
    r"|^(/blog)?(/archives?)?/(19|20)\d\d(/\d\d){0,2}$"
)
_NOT_A_POST = re.compile(
    _LIST + r"|^(/[a-z]{2}|/blog|/p|/pages)?(/(about(-me|-us)?|archives?|blog|contact(-us)?|imprint"
    r"|impressum|legal|posts?|privacy(-policy)?|search|series|subscribe|terms|404)(\.html?)?)?$"
    r"|\.(jpe?g|png|gif|webp|svg|pdf|zip|mp[34]|xml|json|txt|css|js)$",
    re.IGNORECASE,
)
_SELECTS_POSTS = re.compile(_SELECTION + r"|/?\?(.*&)?(cat|tag|author|category_name)=")


def could_be_post(url: str) -> bool:
    """False for the home page, lists of posts, standing pages such as /about, and other files."""
    path, _, query = Address.of(url).place.partition("?")
    return bool(query) or not _NOT_A_POST.search(path)


def is_list_of_posts(url: str) -> bool:
    """Such as a category's page, or a month's."""
    path = Address.of(url).place.partition("?")[0]
    return bool(home_of_selection(url) or re.search(_LIST, path, re.IGNORECASE))


def home_of_selection(url: str) -> str:
    """For the page of a category, a tag or an author, the blog's home page. Otherwise ""."""
    match = _SELECTS_POSTS.search(url, url.find("//") + 2)
    return f"{url[: match.start()]}/" if match else ""


def undated_are_posts(dated: int, undated: int) -> bool:
    """On a site that dates its posts, the pages without a date are something else."""
    return dated <= undated
