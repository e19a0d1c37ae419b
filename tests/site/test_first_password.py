import stat

from django.contrib.auth.models import User

from recsite.server.first_start import PASSWORD_FILE, first_sign_in


def test_a_terminal_is_shown_the_password_once(site, settings):
    password = first_sign_in(is_terminal=True).split()[2]
    assert User.objects.get().check_password(password)
    assert not (settings.DATA_DIR / PASSWORD_FILE).exists()
    assert first_sign_in(is_terminal=True) is None


def test_a_log_names_a_private_file_until_the_password_is_changed(site, settings):
    path = settings.DATA_DIR / PASSWORD_FILE
    for _ in range(2):
        assert first_sign_in(is_terminal=False) == f"admin, with the password in {path}"
    admin = User.objects.get()
    assert admin.check_password(path.read_text().strip())
    assert stat.S_IMODE(path.stat().st_mode) == 0o600

    admin.set_password("one of my own")
    admin.save()
    assert first_sign_in(is_terminal=False) is None
    assert not path.exists()
