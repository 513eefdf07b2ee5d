import pytest

from gpudiag.errors import BadInput
from gpudiag.paths import SHADERS
from gpudiag.shader import edits
from gpudiag.shader.edits import EditStore, load_edits
from gpudiag.shader.library import SHIPPED, shipped_files
from gpudiag.text import decode_text, encode_like

MASK = "snippets/nan_mask/float.glsl"


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(edits, "edits_folder", lambda: tmp_path)
    return EditStore(tmp_path)


def saved_outside(store, path, data):
    store.file(path).parent.mkdir(parents=True, exist_ok=True)
    store.file(path).write_bytes(data)


def test_an_edit_survives_a_restart_and_leaves_the_shipped_file_alone(store):
    store.change(MASK, "// mine\n")
    assert load_edits().files()[MASK] == "// mine\n"
    assert (SHADERS / MASK).read_text(encoding="utf-8") == shipped_files()[MASK]


def test_typing_the_original_again_leaves_no_copy(store):
    store.change(MASK, "// mine\n")
    store.change(MASK, shipped_files()[MASK])
    assert not store.file(MASK).exists()
    assert load_edits() == SHIPPED


@pytest.mark.parametrize("data", [b"a\nb\n", b"\xef\xbb\xbfa\r\nb\r\n", b"a\rb\r"])
def test_a_file_reads_the_same_however_it_was_saved(store, data):
    saved_outside(store, MASK, data)
    assert (store.reload(), store.unreadable) == ([MASK], {})
    assert store.text(MASK) == "a\nb\n"


def test_reload_reports_only_changes_from_outside(store):
    store.change(MASK, "// mine\n")
    assert (store.reload(), store.unreadable) == ([], {})
    store.file(MASK).unlink()
    assert (store.reload(), store.unreadable) == ([MASK], {})
    assert store.library == SHIPPED


def test_stray_files_are_not_edits(store):
    for path in (f"{MASK}~", "snippets/nan_mask/.float.glsl.swp", "notes.txt", "preamble.glsl"):
        saved_outside(store, path, b"\xff")
    assert load_edits() == SHIPPED


def test_an_unreadable_edit_is_named(store):
    saved_outside(store, MASK, b" " * 1_000_001)
    with pytest.raises(BadInput, match=r"float\.glsl.*1 MB"):
        load_edits()


@pytest.mark.parametrize("encoding", ["gbk", "utf-8-sig", "utf-16"])
def test_saving_changes_only_what_was_edited(store, encoding):
    saved_outside(store, MASK, "float a; // 显卡\r\nfloat b;\r\n".encode(encoding))
    store.file(MASK).chmod(0o600)
    store.reload()
    store.change(MASK, store.text(MASK).replace("float a", "int c"))
    assert store.file(MASK).read_bytes() == "int c; // 显卡\r\nfloat b;\r\n".encode(encoding)
    assert store.file(MASK).stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("typed", ["// mine\n", shipped_files()[MASK]], ids=["edit", "original"])
def test_a_file_that_could_not_be_read_is_not_overwritten(store, typed):
    theirs = b" " * 1_000_001
    saved_outside(store, MASK, theirs)
    store.reload()
    with pytest.raises(BadInput, match="not saved"):
        store.change(MASK, typed)
    assert store.file(MASK).read_bytes() == theirs


def test_an_edit_that_cannot_be_saved_is_kept(tmp_path):
    (tmp_path / "file").touch()
    store = EditStore(tmp_path / "file")
    with pytest.raises(BadInput, match="Cannot write"):
        store.change(MASK, "// mine\n")
    store.reload()
    assert store.text(MASK) == "// mine\n"


def test_a_new_variant_takes_the_edit_from_the_original(store):
    store.change(MASK, "// mine\n")
    new = store.add_variant(MASK, "mine")
    assert dict(load_edits().edits) == {new: "// mine\n"}
    assert "mine" in store.library.variants("nan_mask")


@pytest.mark.parametrize("name", ["bool", "", "../up", "two words", "Upper"])
def test_a_variant_needs_a_plain_unused_name(store, name):
    with pytest.raises(BadInput):
        store.add_variant(MASK, name)
    assert load_edits() == SHIPPED


@pytest.mark.parametrize(
    "original", [b"// \\xff\n", "\ufeff// a\r\n".encode("utf-16-be"), "// 不\n".encode("utf-16"), b"// \xe9\n"]
)
def test_text_that_was_not_edited_keeps_its_bytes(original):
    assert encode_like(decode_text(original), original) == original
