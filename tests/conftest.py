import pytest

from gpudiag.targets.discovery import open_target
from tests import browser


def _opened(name):
    target = open_target(name)
    yield target
    target.close()


@pytest.fixture(scope="session")
def gl():
    yield from _opened("gl")


@pytest.fixture(scope="session")
def gles():
    yield from _opened("gles")


@pytest.fixture(scope="session")
def vulkan():
    yield from _opened("vulkan")


@pytest.fixture(scope="module")
def webgl():
    with browser.webgl_target() as (target, _):
        yield target
