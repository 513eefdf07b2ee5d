"""Fetches the real frameworks, once, into build/interop."""

import importlib
import subprocess
import sys
from pathlib import Path

import pytest

FETCHED = Path(__file__).parents[2] / "build" / "interop"


@pytest.fixture(scope="session")
def tfjs_script():
    script = FETCHED / "node_modules/@tensorflow/tfjs/dist/tf.min.js"
    if not script.exists():
        install = ["npm", "install", "--prefix", FETCHED, "--ignore-scripts", "--no-audit", "--no-fund"]
        subprocess.run([*install, "@tensorflow/tfjs@4.22.0"], check=True)
    return script


@pytest.fixture(scope="session")
def ncnn():
    folder = FETCHED / f"ncnn-{sys.implementation.cache_tag}"
    if not (folder / "ncnn").exists():
        subprocess.run([sys.executable, "-m", "pip", "install", "--no-deps", "--target", folder, "ncnn"], check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        return importlib.import_module("ncnn")
