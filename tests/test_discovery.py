import json
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from gpudiag.cli.main import main
from gpudiag.errors import BadInput
from gpudiag.targets.discovery import open_target, side_by_side


def target(name, pci="", software=False):
    return SimpleNamespace(info=SimpleNamespace(id=name, software=software, details={"pci": pci} if pci else {}))


def groups(*targets):
    return sorted([each.info.id for each in group] for group in side_by_side(targets))


def test_targets_on_one_gpu_take_turns():
    two_gpus = [target("gl", "10de:1"), target("gl:1", "8086:2"), target("vulkan", "10de:1")]
    assert groups(*two_gpus) == [["gl", "vulkan"], ["gl:1"]]
    assert len(groups(*two_gpus, target("webgl"))) == 1
    assert groups(target("gl", software=True), target("gles", software=True), target("vulkan")) == [
        ["gl"],
        ["gles"],
        ["vulkan"],
    ]


def test_the_listing_names_the_browser_without_opening_it(monkeypatch):
    monkeypatch.setattr("gpudiag.targets.browser.target.PageServer", None)
    listing = json.loads(CliRunner().invoke(main, ["targets", "--json"]).stdout)
    assert {"gl", "gles", "vulkan"} <= {each["id"] for each in listing["targets"]}
    assert "--target webgl" in listing["on_request"]["webgl"]


@pytest.mark.parametrize("name", ["metal", "webgl:1", "gl:", "window"])
def test_an_unknown_target_is_bad_input(name):
    with pytest.raises(BadInput, match="Unknown target"):
        open_target(name)
