import pytest

from geo_perception.runtime.cache import cached


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("GEO_PERCEPTION_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_an_entry_is_made_once():
    assert [cached("entry", lambda: b"first"), cached("entry", lambda: b"second")] == [b"first", b"first"]


@pytest.mark.parametrize("damage", [lambda b: b[:-1], lambda b: b"", lambda b: b[:-1] + b"?"])
def test_a_damaged_entry_is_made_again(folder, damage):
    cached("entry", lambda: b"first")
    (path,) = folder.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert [cached("entry", lambda: b"second"), cached("entry", lambda: b"third")] == [b"second", b"second"]


def test_a_cache_that_cannot_be_written_only_warns(folder, caplog):
    folder.write_text("a file is in the way")
    assert cached("entry", lambda: b"first") == b"first"
    assert "GEO_PERCEPTION_CACHE" in caplog.text
