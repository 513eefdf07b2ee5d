"""Damaged and oversized reports get a clear message, and little memory."""

import json
import struct
import tracemalloc
import zipfile

import pytest
from msgspec.structs import replace

from gpudiag.archive import Archive
from gpudiag.errors import BadInput
from gpudiag.layouts import Dense, Pack4, Strided
from gpudiag.model.job import Binding, Draw, Module, Stream, Upload
from gpudiag.model.results import FORMAT
from gpudiag.report.archive.records import record_of
from gpudiag.report.archive.store import EvidenceWriter
from gpudiag.report.bundle import read_bundle, zipped
from tests.report.runs import MASKED, members, stored_zip


def with_json(contents, **changes):
    return zipped(contents | {"report.json": json.dumps(json.loads(contents["report.json"]) | changes).encode()})


def claiming(size, data, count=1):
    """The first members' directory entries claim this unpacked size."""
    data, at = bytearray(data), 0
    for _ in range(count):
        at = data.index(b"PK\x01\x02", at + 1)
        struct.pack_into("<I", data, at + 24, size)
    return bytes(data)


def with_many_members(_):
    one = stored_zip({"a": b""})
    start, end = one.index(b"PK\x01\x02"), one.index(b"PK\x05\x06")
    directory = one[start:end] * 100_001
    return one[:start] + directory + one[end : end + 12] + struct.pack("<I", len(directory)) + one[end + 16 :]


DAMAGE = {
    "empty": (lambda _: b"", "not a .zip"),
    "truncated": (lambda contents: zipped(contents)[:-300], "truncated"),
    "corrupt": (lambda contents: stored_zip(contents).replace(b'"seed"', b'"seeb"'), "corrupt"),
    "no report": (lambda _: zipped({"notes.txt": b"hello"}), "has no report.json"),
    "other JSON": (lambda _: b'{"name": "x"}', "not a gpudiag report"),
    "deep JSON": (lambda _: b'{"x":' + b"[" * 100_000, "damaged"),
    "newer": (
        lambda contents: with_json(contents, format=FORMAT + 1, version="9.0", targets=5),
        "gpudiag 9.0 in a newer format",
    ),
    "wrong type": (lambda contents: with_json(contents, seed="one"), r"\$.seed"),
    "escaping": (lambda contents: zipped(contents | {"a/../../b": b""}), "leaves it"),
    "absolute": (lambda contents: zipped(contents | {"C:\\b": b""}), "leaves it"),
    "lost pack": (lambda contents: zipped({k: v for k, v in contents.items() if k != "evidence/0.bin"}), "no file"),
    "large member": (lambda _: zipped({"report.json": b" " * 33_000_000}), "the limit is 32 MB"),
    "lying member": (lambda _: claiming(10, zipped({"report.json": b" " * 33_000_000})), "corrupt"),
    "large archive": (lambda contents: claiming(1_500_000_000, zipped(contents), 2), "the limit is 2 GB"),
    "many members": (with_many_members, "100,000 members"),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_report_is_refused_by_name(kind, bad_zip, tmp_path, gpudiag):
    damage, message = DAMAGE[kind]
    path = tmp_path / "damaged.zip"
    path.write_bytes(damage(members(bad_zip)))
    tracemalloc.start()
    try:
        with pytest.raises(BadInput, match=message) as refusal:
            read_bundle(path)
        assert tracemalloc.get_traced_memory()[1] < 20_000_000
    finally:
        tracemalloc.stop()
    assert str(path) in str(refusal.value)
    assert gpudiag("replay", path).exit_code == 2


def test_compression_with_no_bound_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("report.json", "{}")
    with pytest.raises(BadInput, match="deflate"):
        read_bundle(tmp_path / "a.zip")


def test_a_folder_gives_nothing_from_outside_it(tmp_path):
    (tmp_path / "inside").mkdir()
    (tmp_path / "inside/Own.txt").write_bytes(b"\xef\xbb\xbfa\r\nb")
    (tmp_path / "outside.txt").write_text("private")
    (tmp_path / "inside/link.txt").symlink_to(tmp_path / "outside.txt")
    archive = Archive(tmp_path / "inside")
    assert archive.text("./own.TXT", 100) == "a\nb"
    for name in ("link.txt", "../outside.txt"):
        with pytest.raises(BadInput):
            archive.read(name, 100)


def with_output(evidence, **changes):
    return replace(evidence, frames=(*evidence.frames[:-1], replace(evidence.frames[-1], **changes)))


def with_pass(evidence, **changes):
    return replace(evidence, job=replace(evidence.job, passes=(replace(evidence.job.passes[0], **changes),)))


def with_result(evidence, **changes):
    resources = evidence.job.resources | {"result": replace(evidence.job.resources["result"], **changes)}
    return replace(evidence, job=replace(evidence.job, resources=resources))


@pytest.mark.parametrize(
    "damage",
    [
        lambda evidence: with_output(evidence, layout=Dense((2**24, 2**24))),
        lambda evidence: with_output(evidence, layout=Dense((105,), lanes=0)),
        lambda evidence: with_output(evidence, layout=Dense((-3, -35))),
        lambda evidence: with_output(evidence, layout=Pack4(())),
        lambda evidence: with_output(evidence, layout=Strided((105,), padding=(0, 2**24, 0, 0))),
        lambda evidence: with_output(evidence, data=b"abc"),
        lambda evidence: with_output(evidence, sources=(99,)),
        lambda evidence: with_output(evidence, step=7),
        lambda evidence: with_output(evidence, accepted=replace(evidence.frames[-1].accepted, lo=b"")),
        lambda evidence: with_result(evidence, size=2**36, width=2**16, height=2**16),
        lambda evidence: with_result(evidence, width=1000),
        lambda evidence: with_result(evidence, data=b""),
        lambda evidence: with_result(evidence, format="rgb5"),
        lambda evidence: with_pass(evidence, uploads=(Upload("result", b"abcd"),)),
        lambda evidence: with_pass(evidence, push_constants=b"abc"),
        lambda evidence: with_pass(evidence, module=Module("spirv", code=b"abcd")),
        lambda evidence: with_pass(evidence, bindings=(Binding("a", "a", "sampler", 0, offset=2**30),)),
        lambda evidence: with_pass(evidence, draw=Draw(Module(), ("missing",))),
        lambda evidence: with_pass(evidence, draw=Draw(Module(), ("result",), attributes={"at": Stream("a")})),
    ],
)
def test_evidence_that_does_not_hold_together_costs_only_its_case(damage, bad_run, bad_zip, tmp_path):
    sound, store = record_of(bad_run.evidence["gl", MASKED]), EvidenceWriter()
    store.add(("gl", "sound"), sound)
    store.add(("gl", "damaged"), damage(sound))
    (tmp_path / "a.zip").write_bytes(stored_zip({"report.json": members(bad_zip)["report.json"], **store.members()}))
    evidence = read_bundle(tmp_path / "a.zip").evidence
    assert record_of(evidence["gl", "sound"]) == sound
    with pytest.raises(BadInput, match="in the evidence of damaged"):
        evidence["gl", "damaged"]
