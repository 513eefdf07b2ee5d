import dataclasses
import getpass
import json
import os
import platform
import re
import subprocess
import sys
import zipfile
from html.parser import HTMLParser
from xml.etree import ElementTree

import jsonschema
import numpy as np
import pytest
from msgspec.structs import replace

from gpudiag.diagnosis.references import reference_of, shipped_references
from gpudiag.errors import BadInput
from gpudiag.model.results import FORMAT, CaseResult, Finding
from gpudiag.report.archive.privacy import Scrubber, scrub
from gpudiag.report.bundle import bundle_contents, is_report, read_bundle, write_bundle
from gpudiag.report.compare.elsewhere import against_references
from gpudiag.report.render.junit import junit_xml
from gpudiag.report.reproducers.export import reproducer
from gpudiag.report.reproducers.replay import replay
from gpudiag.session import Run
from gpudiag.system import describe_system
from tests.faults import FaultyTarget
from tests.report.make_stored import STORED
from tests.report.runs import FAULTS, MASKED, MISSED_NAN, TANH, broken, members, records, run_on, stored_zip

MARKUP = '<img src=x onerror="alert(1)"></script>[link](x) | @name \x1b[2J\n# heading ]]>'


def saying(run, text, renderer=None):
    """The run, with `text` wherever a driver or the system has a say."""
    (target,) = run.report.targets
    info = replace(target.info, renderer=renderer or text, details={"layers": text})
    target = replace(
        target,
        info=info,
        renderer=info.renderer,
        cases=[*target.cases, CaseResult("x.crash", "crash", 0, text), CaseResult("x.skip", "skipped", 0, text)],
        findings=[replace(finding, note=text) for finding in target.findings],
    )
    report = replace(
        run.report,
        targets=[target],
        untested={"vulkan": text},
        system={"$VK_X": text},
        edits={"a.glsl": f"/* {text} */"},
    )
    return Run(report, {key: dataclasses.replace(evidence, logs=(text,)) for key, evidence in run.evidence.items()})


def test_evidence_comes_back_bit_for_bit(bad_run, bad_zip):
    opened = read_bundle(bad_zip)
    assert records(opened) == records(bad_run)
    assert opened.report.targets[0].cases == bad_run.report.targets[0].cases
    operands = opened.evidence["gl", MISSED_NAN].frames[0].values()
    assert len(set(operands[np.isnan(operands)].view(np.uint32))) > 1, "the inputs hold NaNs with different payloads"


def test_opening_imports_no_driver_and_no_check(bad_zip):
    script = (
        "import sys, pathlib; from gpudiag.report.bundle import read_bundle;"
        "assert dict(read_bundle(pathlib.Path(sys.argv[1])).evidence);"
        "assert not {'moderngl', 'vulkan', 'PySide6', 'gpudiag.checks.families.binary'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, bad_zip], check=True)


def test_an_opened_report_can_be_saved_over_itself(bad_run, tmp_path):
    path = tmp_path / "report.zip"
    write_bundle(bad_run, path)
    first = members(path)
    write_bundle(read_bundle(path), path)
    assert members(path) == first


def test_report_json_follows_its_schema(bad_zip):
    contents = members(bad_zip)
    report, schema = json.loads(contents["report.json"]), json.loads(contents["report.schema.json"])
    jsonschema.validate(report, schema)
    report["targets"][0]["cases"][0]["verdict"] = "fine"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(report, schema)


def test_each_finding_has_its_exact_shader_and_bits_as_files(bad_run, bad_zip):
    files = {data for name, data in members(bad_zip).items() if name.startswith("findings/")}
    for finding in bad_run.report.targets[0].findings:
        evidence = bad_run.evidence["gl", finding.cases[0]]
        assert {step.module.text.encode() for step in evidence.job.passes} <= files
        assert evidence.frames[-1].data in files


def test_a_vulkan_finding_has_its_spirv(vulkan):
    contents = bundle_contents(run_on(vulkan, broken, [TANH]))
    assert {data[:4] for name, data in contents.items() if name.endswith(".spv")} == {b"\x03\x02\x23\x07"}


def test_no_user_host_home_or_uuid_is_in_a_bundle(bad_run, monkeypatch):
    monkeypatch.setattr(getpass, "getuser", lambda: "wendeline")
    monkeypatch.setattr(platform, "node", lambda: "tower-77.corp.example")
    monkeypatch.setenv("HOME", "/srv/people/w77")
    text = (
        r"/srv/people/w77/lib C:\Users\Other\x.dll /home/third/x Wendeline@TOWER-77 tower-77.corp.example "
        "GPU-12345678-9abc-def0-1234-56789abcdef0"
    )
    run = saying(bad_run, text)
    for name, data in {**bundle_contents(run), "junit": junit_xml(run.report)}.items():
        assert not re.search(rb"wendeline|tower-77|corp\.example|w77|Users.+Other|/third|9abc-def0", data, re.I), name


def test_a_user_named_like_glsl_changes_no_shader_or_id(bad_run, monkeypatch, tmp_path):
    monkeypatch.setattr(getpass, "getuser", lambda: "nan")
    write_bundle(bad_run, tmp_path / "report.zip")
    opened = read_bundle(tmp_path / "report.zip")
    assert records(opened) == records(bad_run)
    assert opened.report.targets[0].cases == bad_run.report.targets[0].cases


def test_a_user_named_like_a_gpu_leaves_its_name_whole(monkeypatch):
    monkeypatch.setattr(getpass, "getuser", lambda: "max")
    assert scrub("Apple M1 Max, run by max, maximum") == "Apple M1 Max, run by <user>, maximum"


def test_only_variables_that_alter_the_driver_are_recorded(monkeypatch):
    for name in ("MESA_GL_VERSION_OVERRIDE", "INTEL_LICENSE_KEY", "EDITOR"):
        monkeypatch.setenv(name, "chosen")
    assert [name for name, text in describe_system().items() if text == "chosen"] == ["$MESA_GL_VERSION_OVERRIDE"]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.attributes, self.scripts, self.text = [], 0, ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.attributes += attributes
        self.scripts += tag == "script"

    def handle_data(self, data):
        self.text += data


def test_markup_stays_text_everywhere(bad_run, gpudiag, tmp_path):
    run = saying(bad_run, MARKUP)
    contents = bundle_contents(run)
    page, repro = Page(contents["report.html"].decode()), Page(reproducer(run, MASKED, "html"))
    for each in (page, repro):
        assert MARKUP in each.text
        assert "onerror" not in dict(each.attributes)
    assert not page.scripts
    assert all(url.startswith(("data:image/png", "#")) for name, url in page.attributes if name in ("src", "href"))
    for name in filter(lambda name: name.endswith(".md"), contents):
        assert not re.search(r"(?<!\\)(<img|\[link|\| @)|@name|\x1b|^# heading", contents[name].decode(), re.M), name
    failures = [each.text for each in ElementTree.fromstring(junit_xml(run.report)).iter("failure")]
    assert MARKUP.replace("\x1b", "\ufffd") in failures[-1]
    header = reproducer(run, MASKED, "piglit").partition("[require]")[0]
    assert all(line.startswith("#") for line in header.strip().splitlines())
    write_bundle(run, tmp_path / "report.zip")
    printed = gpudiag("show", tmp_path / "report.zip").output
    assert "[link](x)" in printed
    assert "\x1b" not in printed


def test_the_summary_fits_an_issue(bad_run):
    (target,) = bad_run.report.targets
    many = [replace(target.findings[0], title=f"Finding {number}") for number in range(500)]
    report = replace(bad_run.report, targets=[replace(target, findings=many)])
    summary = bundle_contents(Run(report, {}))["summary.md"].decode()
    assert len(summary) < 65_536
    assert "The rest is in report.html" in summary
    assert target.info.vendor in summary


def test_it_opens_unzipped_and_zipped_again_inside_a_folder(bad_run, bad_zip, tmp_path):
    contents = members(bad_zip)
    contents["report.json"] = b"\xef\xbb\xbf" + json.dumps(json.loads(contents["report.json"]), indent=1).encode()
    moved = {f"Desktop\\my report\\{name}": data for name, data in contents.items()}
    (tmp_path / "again.ZIP").write_bytes(stored_zip({"__MACOSX/._report.json": b"x", **moved}))
    with zipfile.ZipFile(bad_zip) as archive:
        archive.extractall(tmp_path / "folder/inner")
    for path in (tmp_path / "again.ZIP", tmp_path / "folder"):
        assert is_report(path)
        assert records(read_bundle(path)) == records(bad_run)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_redirected_json_opens(bad_zip, tmp_path, encoding):
    path = tmp_path / "output.txt"
    path.write_text(f"\r\n{members(bad_zip)['report.json'].decode()}\r\n", encoding)
    assert read_bundle(path).report == read_bundle(bad_zip).report


def test_a_failed_write_leaves_the_old_file(bad_run, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "report.zip"
    path.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(BadInput, match="No space left"):
        write_bundle(bad_run, path)
    assert [(each.name, each.read_bytes()) for each in tmp_path.iterdir()] == [("report.zip", b"old")]


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_every_released_format_still_opens_and_replays(number, gl):
    run = read_bundle(STORED / f"format-{number}.zip")
    assert {case.id for case in run.report.targets[0].cases if case.verdict == "fault"} == set(FAULTS)
    output = run.evidence["gl", MASKED].frames[-1]
    assert np.isnan(output.actual).all()
    assert (output.grades == 2).all()
    assert dict(run.evidence).keys() == run.evidence.keys()
    keys = [("gl", case) for case in FAULTS]
    assert {each.status for each in replay(run, [FaultyTarget(gl, broken)], keys)} == {"reproduces"}


def test_a_finding_says_on_which_references_it_was_seen(good_run, bad_run):
    references = [reference_of(good_run.report.targets[0], "sound", "1")]
    seen = {each.verdict: against_references(each, references) for each in bad_run.report.targets[0].findings}
    assert (seen["quirk"].rare, seen["fault"].rare) == (False, True)
    assert all("sound" in each.elsewhere for each in seen.values())
    with_another_key = Finding(key="quirk:other", title="", verdict="quirk", cases=(MISSED_NAN,), workarounds=())
    assert against_references(with_another_key, references).elsewhere == seen["quirk"].elsewhere
    unmeasured = replace(with_another_key, cases=("never.measured",))
    assert against_references(unmeasured, references) == unmeasured


def test_the_shipped_references_know_llvmpipes_quirk(good_run):
    assert len(shipped_references()) >= 4
    (finding,) = good_run.report.targets[0].findings
    assert not (seen := against_references(finding, shipped_references())).rare and "llvmpipe" in seen.elsewhere


def test_only_known_settings_and_no_folder_are_recorded(monkeypatch):
    given = {
        "AMD_API_CREDENTIAL": "hunter2",
        "INTEL_EMAIL": "someone@example.org",
        "INTEL_DEBUG": "no16",
        "LD_LIBRARY_PATH": "/mnt/c/Users/First Last/lib",
        "LD_PRELOAD": "/opt/First Last/libshim.so.1:/srv/First Last",
        "VK_DRIVER_FILES": r"C:\First Last\a.json;D:\b.json",
    }
    monkeypatch.setattr(os, "environ", given)
    assert {name: text for name, text in describe_system().items() if name.startswith("$")} == {
        "$INTEL_DEBUG": "no16",
        "$LD_LIBRARY_PATH": "(set)",
        "$LD_PRELOAD": "libshim.so.1, (a path)",
        "$VK_DRIVER_FILES": "a.json, b.json",
    }


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("cannot open /mnt/c/Users/First Last/lib/a.so: no file", "cannot open …/a.so: no file"),
        (r"in D:\Work of Last\cache\a.bin and /srv/x y/b.bin", "in …/a.bin and …/b.bin"),
        ("Failed to create /proc/Jane Doe for shader cache", "Failed to create … for shader cache"),
        ("Failed to create nope/Jane Doe (cache)", "Failed to create … (cache)"),
        ("file:///srv/Jane Doe/x.html; -I/opt/Jane Doe/a.h; ../Jane/a.so.1", "file://…/x.html; -I…/a.h; …/a.so.1"),
        ("/home/Jane van Dyke: full", "~: full"),
        (r"C:\Users\jane\OneDrive - Acme, Inc\Secret\a.dll", "…/a.dll"),
        ("/home/Doe, Jane/lib/a.so: /srv/gtk+3/jane/b.so", "…/a.so: …/b.so"),
        ("no room in /Users/First Last", "no room in ~"),
        ("NVIDIA H100/PCIe/SSE2: 0 / 0, a/b, https://example.org/a/b, /dev/dri", None),
    ],
)
def test_a_drivers_words_keep_no_folder(text, kept, monkeypatch):
    monkeypatch.setenv("MESA_SHADER_CACHE_DIR", "nope/Jane Doe/cache")
    assert scrub(text) == (kept or text)


def test_a_shaders_comments_lose_their_folders_and_nothing_else():
    sums = "// mean = sum /n, then y = (x - mean)/sd; (a+b)/2 and (c+d)/4; a /b + c/d; a ./ b and x./y\nx = a /b/c;"
    assert Scrubber().shader(f"/* from /usr/share/shaders*/ {sums}") == f"/* from …*/ {sums}"
