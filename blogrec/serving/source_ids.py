"""The id that a source gives a post, which still names it when its address has changed.

An id starts with its kind. Where it is unique only within one site, the host comes next.
"""

from blogrec.serving.addresses import host_of


def of_wordpress(url: str, number: str) -> str:
    return number and f"wordpress:{host_of(url)}:{number}"


def of_ghost(key: str) -> str:
    return key and f"ghost:{key}"


def of_sender(key: str) -> str:
    return key and f"sent:{key}"


def of_feed(url: str, guid: str) -> str:
    return guid and f"feed:{host_of(url)}:{guid}"


def is_guid(source_id: str) -> bool:
    return source_id.startswith("feed:")


def surer(new: str, old: str) -> str:
    """A platform's own id is kept when a feed gives the post a guid, or nothing."""
    return old if not new or (old and is_guid(new) and not is_guid(old)) else new


def agree(one: str, other: str) -> bool:
    return bool(one) and one == other


def disagree(one: str, other: str) -> bool:
    """An id that is made from the post's address changes with it, and so proves no difference."""
    is_one_kind = bool(one and other) and _kind(one) == _kind(other)
    is_opaque = "/" not in one + other
    return is_one_kind and is_opaque and one.rpartition(":")[2] != other.rpartition(":")[2]


def _kind(source_id: str) -> str:
    return source_id.partition(":")[0] if ":" in source_id else ""


def moved(source_id: str, old_url: str, new_url: str) -> str:
    return source_id.replace(f":{host_of(old_url)}:", f":{host_of(new_url)}:", 1)
