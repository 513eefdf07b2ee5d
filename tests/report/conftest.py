import pytest
from click.testing import CliRunner

from gpudiag.cli.main import main
from gpudiag.report.archive import journal
from gpudiag.report.bundle import write_bundle
from tests.report.runs import broken, run_on


@pytest.fixture(autouse=True)
def journals(tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "_folder", lambda: tmp_path / "state/gpudiag/journals")


@pytest.fixture(scope="session")
def bad_run(gl):
    return run_on(gl, broken)


@pytest.fixture(scope="session")
def good_run(gl):
    return run_on(gl)


@pytest.fixture(scope="session")
def bad_zip(bad_run, tmp_path_factory):
    path = tmp_path_factory.mktemp("reports") / "bad.zip"
    write_bundle(bad_run, path)
    return path


@pytest.fixture(scope="session")
def good_zip(good_run, tmp_path_factory):
    path = tmp_path_factory.mktemp("reports") / "good.zip"
    write_bundle(good_run, path)
    return path


@pytest.fixture
def gpudiag():
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
