import gzip
import zipfile

import pytest

from recsite.core import limits
from recsite.core.errors import TooLargeError, UserError
from recsite.core.importing.sources import open_one, open_source


def content_of(path):
    with open_one(path) as file:
        return file.read(limit=10 * limits.MB)


def make_zip(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def test_packing_is_known_by_content_and_not_by_name(write, tmp_path):
    assert content_of(write(gzip.compress(b"rows"), "plain.csv")) == b"rows"
    assert content_of(make_zip(tmp_path / "a.bin", {"a.gz": gzip.compress(b"rows")})) == b"rows"


def test_hidden_files_are_left_out(tmp_path):
    files = {"b/x.csv.gz": "1", "a.csv": "1", ".DS_Store": "1", "__MACOSX/a.csv": "1"}
    with open_source(make_zip(tmp_path / "a.zip", files)) as found:
        assert [str(file.path) for file in found] == ["a.csv", "b/x.csv"]


def test_a_bomb_is_refused(write, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES_ALWAYS_ALLOWED", limits.KB)
    zeros = bytes(2 * limits.MB)
    for path in (write(gzip.compress(zeros), "a.gz"), make_zip(tmp_path / "a.zip", {"a": zeros})):
        with pytest.raises(TooLargeError, match="unpacks to over"):
            content_of(path)


def test_a_missing_or_damaged_file_is_named(write, tmp_path):
    causes = {
        tmp_path / "absent.csv": "absent.csv: No such file",
        write(gzip.compress(b"rows" * 99)[:-9], "cut.gz"): "cut is damaged or cut short",
        write(b"PK\x03\x04rubbish", "bad.zip"): "bad.zip is a damaged zip",
        make_zip(tmp_path / "two.zip", {"a": "1", "b": "2"}): "holds 2 files",
    }
    for path, cause in causes.items():
        with pytest.raises(UserError, match=cause):
            content_of(path)
