"""What an account may do in the console. A role below Administrator is an ordinary Django group."""

from django.contrib.auth.models import Group, Permission, User
from django.db.models import Q

from recsite.core import domains

ADMINISTRATOR = "Administrator"


def choices() -> list[tuple[str, str]]:
    """Each role's name, and its name with what it allows."""
    allowed = {ADMINISTRATOR: "everything"} | {name: what for name, (what, _) in _groups().items()}
    return [(name, f"{name}: {what}") for name, what in allowed.items()]


def role_of(account: User) -> str:
    """Empty for an account whose rights were put together by hand."""
    if not account.is_staff:
        return ""
    if account.is_superuser:
        return ADMINISTRATOR
    groups = [group.name for group in account.groups.all()]
    is_plain = len(groups) == 1 and groups[0] in _groups() and not account.user_permissions.all()
    return groups[0] if is_plain else ""


def assign(account: User, role: str) -> None:
    """Give an account this role, and no other rights."""
    account.is_staff, account.is_superuser = True, role == ADMINISTRATOR
    account.save(update_fields=["is_staff", "is_superuser"])
    account.user_permissions.clear()
    account.groups.clear()
    if role != ADMINISTRATOR:
        group, is_new = Group.objects.get_or_create(name=role)
        if is_new:
            group.permissions.set(Permission.objects.filter(_groups()[role][1]))
        account.groups.add(group)


def _groups() -> dict[str, tuple[str, Q]]:
    """What each allows, in words and as a filter on permissions."""
    own = {domain.title: Q(content_type__app_label=domain.app.label) for domain in domains.every()}
    every = Q(*own.values(), _connector=Q.OR) | Q(content_type__model="job")
    return {
        "Editor": ("all data and jobs, but no keys or accounts", every),
        **{f"{title} editor": (f"only the {title.lower()}", app) for title, app in own.items()},
        "Viewer": (
            "sees all data and jobs, and changes nothing",
            every & Q(codename__startswith="view_"),
        ),
    }
