import http.client
import json
import shutil
import signal
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace
from urllib.parse import urlsplit

import numpy as np
import pytest
from click.testing import CliRunner
from wsproto import ConnectionType, WSConnection
from wsproto.events import AcceptConnection, Message, Request

from gpudiag import session
from gpudiag.checks.catalog import find_case
from gpudiag.cli.main import main
from gpudiag.errors import Unavailable
from gpudiag.model.job import Binding, Buffer, Draw, Job, Module, Pass, Texture
from gpudiag.paths import RESOURCES
from gpudiag.running.attempt import Trial
from gpudiag.running.trial import run_trial
from gpudiag.targets.browser import messages as webgl_job
from gpudiag.targets.browser import server as webgl_server
from gpudiag.targets.browser.messages import Description, target_info
from gpudiag.targets.browser.server import PageServer
from gpudiag.targets.browser.wait import BrowserWait
from gpudiag.targets.discovery import open_target
from gpudiag.wording import headline
from tests import browser
from tests.faults import FaultyTarget, macro, result_of

CASE = "builtin.exp:stage=fragment"
HEAD = "#version 300 es\nprecision highp float;\nprecision highp int;\n"
QUAD = HEAD + "void main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1); }"
HELLO = {
    "renderer": "GPU",
    "vendor": "",
    "version": "WebGL 2.0",
    "user_agent": "",
    "extensions": [],
    "limits": {"texture_size": 4096, "mediump_bits": 23},
}


def drawing(source, resources, *bindings):
    step = Pass(
        module=Module(text=HEAD + source), draw=Draw(Module(text=QUAD), ("out",)), bindings=bindings, reads=("out",)
    )
    return Job(resources, (step,))


def test_the_browser_and_its_back_end_are_recorded(webgl):
    assert webgl.info.details["angle"] == "SwiftShader"
    assert webgl.info.details["browser"].startswith("Chrome ")
    assert webgl.info.software


def test_a_planted_fault_is_found(webgl):
    assert result_of(webgl, CASE).verdict == "pass"
    assert result_of(FaultyTarget(webgl, macro("exp(x) (exp(x) * 1.0001)")), CASE).verdict == "fault"
    assert result_of(webgl, "builtin.exp:stage=compute").verdict == "skipped"


@pytest.mark.parametrize("check", ["builtin.tanh", "half.pack"])
def test_swiftshaders_nan_from_large_inputs_is_a_quirk(webgl, check):
    result = result_of(webgl, f"{check}:region=large,stage=fragment")
    assert (result.verdict, result.example.actual) == ("quirk", "NaN")


def test_blocks_and_volumes_are_bound_even_when_the_page_may_hold_no_input(webgl, monkeypatch):
    monkeypatch.setattr(webgl_job, "_HELD_BYTES", 0)
    values = np.arange(4, dtype="f4").tobytes()
    job = drawing(
        """uniform highp sampler3D volume; layout(std140) uniform Block { vec4 member; }; out vec4 o;
        void main() { o = vec4(10.0 * member.w + texelFetch(volume, ivec3(0, 0, 2), 0).x); }""",
        {
            "volume": Texture(size=16, data=values, format="r32f", width=1, height=1, depth=4),
            "block": Buffer(size=16, data=values),
            "out": Texture(size=4, data=b"\0", format="r32f", width=1, height=1),
        },
        Binding("volume", "volume", "sampler", 0),
        Binding("Block", "block", "block", 1),
    )
    assert [webgl.run(job, 60).passes[0].reads["out"] for _ in range(2)] == [np.float32(32).tobytes()] * 2


def test_a_refused_shader_brings_the_browsers_log(webgl):
    result = result_of(FaultyTarget(webgl, macro("exp(x) oops")), CASE)
    assert result.verdict == "fault"
    assert "oops" in result.reason


def test_a_closed_tab_stops_the_run():
    with browser.webgl_target() as (target, process):
        assert result_of(target, CASE).verdict == "pass"
        browser.kill(process)
        results = [result_of(target, CASE) for _ in range(2)]
    assert {(result.verdict, "closed" in result.reason) for result in results} == {("skipped", True)}


def test_a_lost_context_costs_one_case_and_a_second_ends_the_run(tmp_path, monkeypatch):
    page = shutil.copytree(RESOURCES / "webgl", tmp_path / "webgl")
    loss = 'if (pass.module.text.includes("LOSE")) gl.getExtension("WEBGL_lose_context").loseContext();'
    runner = (page / "runner.js").read_text()
    (page / "runner.js").write_text(runner.replace("const compiled =", f"{loss} const compiled ="))
    monkeypatch.setattr(webgl_server, "RESOURCES", tmp_path)
    with browser.webgl_target() as (target, _):
        losing = FaultyTarget(target, macro("LOSE"))
        results = [result_of(each, CASE) for each in (losing, target, losing, target)]
    assert [result.verdict for result in results] == ["crash", "pass", "crash", "skipped"]
    assert "lost its WebGL context twice" in results[-1].reason


def test_the_case_under_way_when_the_gpu_process_dies_is_the_crash():
    with browser.webgl_target() as (target, process):
        assert result_of(target, CASE).verdict == "pass"
        browser.signal_gpu_process(process, signal.SIGSTOP)
        threading.Timer(0.5, browser.signal_gpu_process, [process, signal.SIGKILL]).start()
        verdicts = [result_of(target, CASE).verdict for _ in range(2)]
    assert verdicts[0] == "crash" and verdicts[1] in ("pass", "skipped")


def test_a_browser_that_alters_what_is_read_back_is_unavailable(tmp_path, monkeypatch):
    page = shutil.copytree(RESOURCES / "webgl", tmp_path / "webgl")
    runner = (page / "runner.js").read_text()
    (page / "runner.js").write_text(runner.replace("return pixels;", "pixels[999] ^= 1; return pixels;"))
    monkeypatch.setattr(webgl_server, "RESOURCES", tmp_path)
    with pytest.raises(Unavailable, match=r"privacy\.resistFingerprinting"), browser.webgl_target():
        pass


def test_a_browser_without_webgl_is_explained():
    with pytest.raises(Unavailable, match="no WebGL 2"), browser.webgl_target(*browser.NO_WEBGL):
        pass


def test_the_command_opens_the_browser_that_the_user_names(monkeypatch):
    monkeypatch.setenv("BROWSER", f"{sys.executable} -m tests.browser %s")
    monkeypatch.setenv("PYTHONPATH", str(RESOURCES.parent))
    done = CliRunner().invoke(main, ["check", "--target", "webgl", "--only", CASE, "--json"])
    assert [case["verdict"] for case in json.loads(done.stdout)["targets"][0]["cases"]] == ["pass"]
    address = urlsplit(done.stderr[done.stderr.index("http://127.0.0.1:") :].split()[0])
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection((address.hostname, address.port))


def test_the_wait_for_a_browser_ends():
    cancel = threading.Event()
    with pytest.raises(Unavailable, match="cancelled"):
        open_target("webgl", BrowserWait(lambda address: cancel.set(), cancel, launch=False))
    with pytest.raises(Unavailable, match="No browser opened"):
        open_target("webgl", BrowserWait(lambda address: None, launch=False, seconds=0.01))


def test_only_its_own_page_is_served():
    server = PageServer()
    upgrade = {"Upgrade": "websocket", "Connection": "Upgrade", "Sec-WebSocket-Key": "a" * 22 + "=="}

    def status(path, method="GET", **headers):
        with closing(http.client.HTTPConnection(server.host, timeout=10)) as connection:
            connection.request(method, path, headers=headers)
            return connection.getresponse().status

    own = f"/{server.token}/"
    try:
        assert server.server_address[0] == "127.0.0.1"
        assert status(own) == status(f"{own}runner.js", Origin=f"http://{server.host}") == 200
        for path in ("/", "/runner.js", "/jobs", "/wrong/", "/wrong/jobs", "/%C3%A9/", f"{own}../field_reports.toml"):
            assert status(path, **upgrade) == 403
        for path in (own, f"{own}jobs"):
            for foreign in ({"Origin": "http://example.org"}, {"Origin": "null"}, {"Host": "example.org"}):
                assert status(path, **upgrade, **foreign) == 403
        assert status(f"{own}jobs", "POST") == 403
        assert [status(f"{own}jobs", **upgrade) for _ in range(2)] == [101, 409]
        server.first_tab.get(timeout=10).close("")
    finally:
        server.stop()


class ScriptedTab:
    """Stands in for the page, to say what no sound browser would."""

    def __init__(self, address):
        url = urlsplit(address)
        self.socket, self.frames = (
            socket.create_connection((url.hostname, url.port)),
            WSConnection(ConnectionType.CLIENT),
        )
        self.socket.sendall(self.frames.send(Request(url.netloc, f"{url.path}jobs")))
        while not any(isinstance(event, AcceptConnection) for event in self.frames.events()):
            self.frames.receive_data(self.socket.recv(4096))
        self.say(json.dumps(HELLO).encode())

    def say(self, *messages):
        for message in messages:
            self.socket.sendall(self.frames.send(Message(message)))


@pytest.fixture
def scripted():
    tabs = []
    target = open_target("webgl", BrowserWait(lambda address: tabs.append(ScriptedTab(address)), launch=False))
    with closing(target), tabs[0].socket:
        yield target, tabs[0]


@pytest.mark.parametrize(
    ("messages", "verdict", "reason"),
    [
        ((), "skipped", "put to sleep"),
        ((b"",), "crash", "did not answer"),
        ((b"", b"nonsense"), "error", "cannot be read"),
        ((b"", b'{"status": "done", "message": "", "times": [[0, 0]]}\nshort'), "error", "wrong size"),
        ((b"more than a receipt",), "skipped", "more than it was asked for"),
    ],
)
def test_a_tab_that_misbehaves(scripted, messages, verdict, reason):
    target, tab = scripted
    tab.say(*messages)
    result = run_trial(target, Trial(find_case("nan.test:stage=fragment"), timeout=0.2)).result
    assert result.verdict == verdict
    assert reason in result.reason


def test_a_run_that_loses_its_tab_does_not_pass_for_a_clean_one(webgl, scripted):
    gone, tab = scripted
    tab.socket.close()
    cases = [find_case(CASE), find_case("builtin.log:stage=fragment")]
    turns = iter([webgl, gone])
    target = SimpleNamespace(info=webgl.info, slots=1, run=lambda *job: next(turns).run(*job))
    report = session.run_checks([target], session.Request(cases)).report
    assert [case.verdict for case in report.targets[0].cases] == ["pass", "skipped"]
    assert headline(report.targets).startswith("Incomplete, with 1 case not reached. The browser tab was closed")
    assert report.exit_status() == 3


def test_a_hang_in_a_shared_program_stands_though_it_cannot_be_confirmed(scripted):
    target, tab = scripted
    tab.say(b"")
    request = session.Request([find_case(CASE), find_case("builtin.log:stage=fragment")], timeout=0.2)
    cases = session.run_checks([target], request).report.targets[0].cases
    assert [case.verdict for case in cases] == ["crash", "skipped"]


def test_closing_the_target_frees_a_job_that_waits(scripted):
    target, tab = scripted
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(result_of, target, "nan.test:stage=fragment", timeout=600)
        tab.socket.recv(1)
        target.close()
        assert waiting.result(30).verdict == "skipped"


@pytest.mark.parametrize(
    ("renderer", "agent", "details"),
    [
        (
            "ANGLE (AMD, Radeon Direct3D11 vs_5_0 ps_5_0, D3D11)",
            "Chrome/120.0 Safari/537.36 Edg/121.0",
            ("Edge 121", "Direct3D11"),
        ),
        ("ANGLE (Apple, ANGLE Metal Renderer: Apple M2)", "Chrome/120.0 Safari/537.36", ("Chrome 120", "Metal")),
        ("Apple GPU", "Version/17.1 Safari/605.1.15", ("Safari 17", None)),
        ("GeForce GTX 980, or similar", "Gecko/20100101 Firefox/128.0", ("Firefox 128", None)),
    ],
)
def test_other_browsers_are_named(renderer, agent, details):
    info = target_info(Description(**HELLO | {"renderer": renderer, "user_agent": agent}))
    assert (info.details["browser"], info.details.get("angle")) == details
