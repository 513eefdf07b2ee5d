"""Seeded mutations of a report and of the example experiments: each opens and works, or raises BadInput.

GPUDIAG_FUZZ_ROUNDS=5000 makes a long run of it.
"""

import json
import os
import random
import re
from contextlib import suppress
from pathlib import Path

import msgspec
import pytest

from gpudiag.errors import BadInput, Unsupported
from gpudiag.experiments.load import load_experiment
from gpudiag.report.archive.records import record_of
from gpudiag.report.archive.store import EvidenceWriter
from gpudiag.report.bundle import bundle_contents, read_bundle, zipped
from gpudiag.report.compare.fleet import group_reports
from gpudiag.report.compare.pair import compare_runs
from gpudiag.report.render.junit import junit_xml
from gpudiag.report.reproducers.export import reproducer
from gpudiag.running.attempt import Trial
from tests.report.make_stored import STORED
from tests.report.runs import FAULTS, members, stored_zip

ROUNDS = int(os.environ.get("GPUDIAG_FUZZ_ROUNDS", "100"))
EXAMPLES = Path(__file__).parents[2] / "docs/examples"
SAMPLE = STORED / "format-1.zip"

_NUMBERS = [0, 1, 2, 3, -1, 7, 255, 2**16, 2**24, 2**31, 2**62]
_WORDS = ["", "x", "a", "result", "f16", "u8", "input", "output", "compute", "pack4", "buffer", "fault", "../x", "\0"]
_TOKENS = ["0", "-1", "1e999", "nan", "99999999999", '""', '"../x"', '"f16"', "[]", "[[]]", "[0]", "{}", "true", "1.5"]


def mutate_value(tree, rng):
    """Changes one place in decoded JSON, mostly to a value of the same type, which gets past the decoder."""
    node = tree
    while True:
        key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
        if not (isinstance(node[key], dict | list) and node[key] and rng.random() < 0.93):
            break
        node = node[key]
    old = node[key]
    if rng.random() < 0.1:
        del node[key]
    elif isinstance(old, bytes | list):
        node[key] = rng.choice([old[:0], old[:1], old[::-1], old * 2])
    else:
        node[key] = rng.choice({int: _NUMBERS, str: _WORDS}.get(type(old), [None, {}, 1.5, True]))
    return tree


def mutate_bytes(data, rng):
    """Often near the end, where a .zip has its directory."""
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 4])):
        at = rng.randrange(max(0, len(data) - rng.choice([30, 2000, len(data)])), len(data))
        data[at : at + rng.choice([1, 1, 1, 4])] = rng.choice([b"\xff", b"\0", rng.randbytes(1), b"\xff" * 4])
    return bytes(data)


def as_lists(value):
    if isinstance(value, dict):
        return {key: as_lists(item) for key, item in value.items()}
    return [as_lists(item) for item in value] if isinstance(value, list | tuple) else value


def mutated_report(contents, sample, rng):
    contents = {name: data for name, data in contents.items() if name.startswith(("report.json", "evidence/"))}
    match rng.choice(["archive", "pack", "json", "json", "evidence", "evidence", "evidence", "evidence"]):
        case "archive":
            return mutate_bytes(zipped(contents), rng)
        case "pack":
            contents["evidence/0.bin"] = mutate_bytes(contents["evidence/0.bin"], rng)
        case "json":
            name = rng.choice(["report.json", "report.json", "evidence/index.json"])
            contents[name] = json.dumps(mutate_value(json.loads(contents[name]), rng)).encode()
        case "evidence":
            key, store = ("gl", rng.choice(FAULTS)), EvidenceWriter()
            plain = as_lists(msgspec.to_builtins(record_of(sample.evidence[key]), builtin_types=(bytes,)))
            mutate_value(rng.choice([plain, plain["job"], plain["frames"], plain["frames"][-1]["layout"]]), rng)
            store.add(key, plain)
            contents |= store.members()
    return stored_zip(contents)


def use_fully(path, sample):
    group_reports([path])
    run = read_bundle(path)
    junit_xml(run.report)
    bundle_contents(run)
    compare_runs(sample, run)
    for case in FAULTS:
        for kind in ("html", "piglit"):
            with suppress(BadInput):
                reproducer(run, case, kind)


def outcome(seed, use):
    try:
        use()
    except BadInput:
        return "refused"
    except Exception as problem:
        problem.add_note(f"The mutation's seed is {seed}.")
        raise
    return "opened"


def test_mutated_reports(tmp_path):
    contents, sample, path = members(SAMPLE), read_bundle(SAMPLE), tmp_path / "mutated.zip"
    outcomes = set()
    for seed in range(ROUNDS):
        path.write_bytes(mutated_report(contents, sample, random.Random(seed)))
        outcomes.add(outcome(seed, lambda: use_fully(path, sample)))
    assert outcomes == {"opened", "refused"}


def mutated_experiment(files, rng):
    name = rng.choice([*files, *["experiment.toml"] * 2 * len(files)])
    if rng.random() < 0.2:
        return stored_zip(files | {name: mutate_bytes(files[name], rng)})
    text = files[name].decode()
    token = rng.choice(list(re.finditer(r'"[^"\n]*"|\[[^\[\]\n]*\]|(?<![\w#])-?\d[\d.]*|^[^#\n]+$', text, re.M)))
    changed = text[: token.start()] + rng.choice([*_TOKENS, "", token[0] * 2]) + text[token.end() :]
    return stored_zip(files | {name: changed.encode()})


@pytest.mark.parametrize("example", sorted(path.name for path in EXAMPLES.iterdir() if path.is_dir()))
def test_mutated_experiments(example, tmp_path):
    folder, path = EXAMPLES / example, tmp_path / "mutated.zip"
    files = {file.relative_to(folder).as_posix(): file.read_bytes() for file in sorted(folder.rglob("*.*"))}
    info = read_bundle(SAMPLE).report.targets[0].info

    def use():
        experiment = load_experiment(path)
        with suppress(Unsupported):
            Trial(experiment.cases[0], library=experiment.library).prepare(info)

    outcomes = set()
    for seed in range(ROUNDS):
        path.write_bytes(mutated_experiment(files, random.Random(seed)))
        outcomes.add(outcome(seed, use))
    assert outcomes == {"opened", "refused"}
