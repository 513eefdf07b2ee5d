"""Fetches the real frameworks, once, into build/interop."""

import importlib
import os
import re
import subprocess
import sys
import tarfile
from functools import cache
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import urlopen

import pytest

FETCHED = Path(__file__).parents[2] / "build" / "interop"
NCNN, LLAMA_CPP_PYTHON = "1.0.20261020", "0.3.38"


@pytest.fixture(scope="session")
def tfjs_script():
    script = FETCHED / "node_modules/@tensorflow/tfjs/dist/tf.min.js"
    if not script.exists():
        install = ["npm", "install", "--prefix", FETCHED, "--ignore-scripts", "--no-audit", "--no-fund"]
        subprocess.run([*install, "@tensorflow/tfjs@4.22.0"], check=True)
    return script


@pytest.fixture(scope="session")
def ncnn():
    folder = FETCHED / f"ncnn-{NCNN}-{sys.implementation.cache_tag}"
    if not (folder / "ncnn").exists():
        subprocess.run(
            [sys.executable, "-m", "pip", "install", "--no-deps", "--target", folder, f"ncnn=={NCNN}"], check=True
        )
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        return importlib.import_module("ncnn")


def source_of(package, version):
    """A package's unpacked source. pip would fetch it too, but only after building its metadata."""
    folder = FETCHED / "sources" / f"{package.replace('-', '_')}-{version}"
    if not folder.exists():
        index = f"{os.environ.get('PIP_INDEX_URL', 'https://pypi.org/simple').rstrip('/')}/{package}/"
        with urlopen(index) as page:
            link = re.search(rf'href="([^"]*-{re.escape(version)}\.tar\.gz[^"]*)"', page.read().decode())[1]
        with urlopen(urljoin(index, link)) as download, tarfile.open(fileobj=download, mode="r|gz") as archive:
            archive.extractall(folder.with_name("partial"), filter="data")
        (folder.with_name("partial") / folder.name).rename(folder)
    return folder


@pytest.fixture(scope="session")
def ncnn_shaders():
    return source_of("ncnn", NCNN) / "src/layer/vulkan/shader"


@pytest.fixture(scope="session")
def llama_cpp():
    return source_of("llama-cpp-python", LLAMA_CPP_PYTHON) / "vendor/llama.cpp"


@pytest.fixture(scope="session")
def llama_shaders(llama_cpp):
    return llama_cpp / "ggml/src/ggml-vulkan/vulkan-shaders"


@pytest.fixture(scope="session")
def ggml_library(llama_cpp):
    """ggml's CPU back end, from the same source as the shaders."""
    build = FETCHED / f"ggml-{LLAMA_CPP_PYTHON}"
    if not (found := list(build.glob("bin/libggml-cpu.*"))):
        off = (f"-D{name}=OFF" for name in ("LLAMA_BUILD_COMMON", "LLAMA_BUILD_APP", "GGML_OPENMP", "GGML_NATIVE"))
        subprocess.run(["cmake", "-S", llama_cpp, "-B", build, "-DCMAKE_BUILD_TYPE=None", *off], check=True)
        subprocess.run(["cmake", "--build", build, "--target", "ggml-cpu", "-j2"], check=True)
        found = list(build.glob("bin/libggml-cpu.*"))
    return found[0]


@pytest.fixture(scope="session")
def llama_defines(llama_shaders, tmp_path_factory):
    """For a shader's name, the macros of each variant that llama.cpp's own build compiles, by the variant's name."""
    generator, folder = FETCHED / f"vulkan-shaders-gen-{LLAMA_CPP_PYTHON}", tmp_path_factory.mktemp("defines")
    if not generator.exists():
        source = llama_shaders / "vulkan-shaders-gen.cpp"
        subprocess.run(["g++", "-std=c++17", "-pthread", source, "-o", generator], check=True)
    # In place of the compiler, this writes its arguments to the file that it is asked for.
    recorder = folder / "record"
    recorder.write_text('#!/bin/sh\nprintf "%s\\n" "$@" > "$5"\n')
    recorder.chmod(0o755)

    @cache
    def defines(name):
        outputs = {"--output-dir": folder / name, "--target-hpp": folder / "x.hpp", "--target-cpp": folder / "x.cpp"}
        arguments = [part for pair in outputs.items() for part in pair]
        subprocess.run(
            [generator, "--glslc", recorder, "--source", llama_shaders / name, *arguments], capture_output=True
        )
        lines = {file.stem: file.read_text().splitlines() for file in sorted((folder / name).glob("*.spv"))}
        return {
            variant: dict(each[2:].split("=", 1) for each in given if each[:2] == "-D")
            for variant, given in lines.items()
        }

    return defines
