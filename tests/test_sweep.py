import threading

import pytest
from msgspec.structs import replace

from gpudiag.errors import BadInput
from gpudiag.numerics.bounds import FAULT
from gpudiag.report.bundle import bundle_contents, read_bundle, write_bundle
from gpudiag.report.reproducers.export import reproducer
from gpudiag.sweep import table
from gpudiag.sweep.functions import NAMES, select_functions
from gpudiag.sweep.on_cpu import BLOCK
from gpudiag.sweep.on_gpu import GpuJudge
from gpudiag.sweep.run import Listener, SweepRequest, merged, run_sweeps
from tests.faults import FaultyTarget, macro
from tests.sweep_agreement import both_tallies

# The top 16 bits of blocks where functions or rules change course: zero, subnormals, 1, pi, overflow, NaN.
EDGES = (0x0000, 0x8000, 0x0080, 0x387F, 0x3F7F, 0xBF80, 0xB000, 0x4049, 0x42B1, 0xC2AE, 0x477F, 0x4AFF, 0x7F7F, 0xFF80)
NEAR_ONE = range(0x3F7F0000, 0x3F900000)


@pytest.fixture
def short_sweeps(monkeypatch):
    whole = GpuJudge.sweep
    monkeypatch.setattr(GpuJudge, "sweep", lambda judge, tally: whole(judge, tally, NEAR_ONE))


def swept(target, *names, cancel=None, listener=None):
    request = SweepRequest(select_functions(names), sample_bits=17)
    return run_sweeps([target], request, listener or Listener(), cancel or threading.Event())


def first_case(run):
    return run.report.targets[0].cases[0]


@pytest.mark.parametrize("name", NAMES)
def test_the_gpu_judges_as_the_cpu_does(gl, name):
    on_gpu, on_cpu = both_tallies(gl, name, [range(top * BLOCK, (top + 1) * BLOCK) for top in EDGES])
    assert on_gpu.counts == on_cpu.counts
    assert on_gpu.counts[FAULT] == 0
    assert on_gpu.errors == pytest.approx(on_cpu.errors, rel=1e-4, abs=1e-3)


@pytest.mark.parametrize("wrong", ["sqrt(x) * 1.000002", "uintBitsToFloat(0x7FC00000u)"])
def test_a_fault_at_one_input_is_named(gl, short_sweeps, wrong):
    faulty = FaultyTarget(gl, macro(f"sqrt(x) (floatBitsToUint(x) == 0x3F812345u ? {wrong} : sqrt(x))"))
    case = first_case(swept(faulty, "sqrt"))
    assert (case.verdict, case.worst_input, case.sweep.faults) == ("fault", "0x3f812345", 1)
    assert case.sweep.counted_by == "gpu"


@pytest.mark.parametrize(
    "damage",
    [
        lambda source: source.replace("record.counts += grade;", ""),
        lambda source: source.replace("1.5LF - half_v", "1.5000002LF - half_v"),
    ],
    ids=["asleep", "inaccurate"],
)
def test_a_broken_judge_hands_over_to_the_cpu(gl, short_sweeps, damage):
    case = first_case(swept(FaultyTarget(gl, damage), "sqrt"))
    assert (case.verdict, case.sweep.counted_by) == ("pass", "cpu")
    assert "unreliable" in case.note


def test_without_fp64_the_cpu_judges_and_states_its_coverage(gles):
    case = first_case(swept(FaultyTarget(gles, macro("exp2(x) (exp2(x) * 1.0002)")), "exp2"))
    assert (case.verdict, case.values, case.sweep.inputs) == ("fault", 1 << 17, 1 << 32)
    assert "sample" in table.footnote([case])


def test_every_half_is_swept_where_fp16_arithmetic_exists(vulkan, short_sweeps):
    half = swept(vulkan, "exp2").report.targets[0].cases[1]
    assert (half.id, half.values, half.sweep.inputs) == ("sweep.exp2:format=fp16", BLOCK, BLOCK)
    assert half.verdict in ("pass", "quirk")


def test_cancel_ends_a_sweep_as_skipped(gl):
    cancel = threading.Event()
    run = swept(gl, "exp2", "log", cancel=cancel, listener=Listener(progress=lambda *_: cancel.set()))
    assert [case.verdict for case in run.report.targets[0].cases] == ["skipped", "skipped"]


def test_a_fault_found_before_a_cancel_is_kept(gl, short_sweeps):
    cancel, faulty = threading.Event(), FaultyTarget(gl, macro("sqrt(x) (sqrt(x) * 1.0002)"))
    case = first_case(swept(faulty, "sqrt", cancel=cancel, listener=Listener(progress=lambda *_: cancel.set())))
    assert case.verdict == "fault" and 0 < case.values < len(NEAR_ONE) and "cancelled" in case.note


def test_a_fault_is_not_called_allowed_and_can_be_rebuilt_for_a_browser(gl, short_sweeps):
    run = swept(FaultyTarget(gl, macro("sqrt(x) (sqrt(x) * 1.0002)")), "sqrt")
    (finding,) = run.report.targets[0].findings
    assert "sqrt" in finding.title and "forbids" in finding.breaks
    assert "#version 300 es" in reproducer(run, "sweep.sqrt", "html")


def test_a_crash_costs_one_function(gl, short_sweeps):
    def crash_on_log(job, outcome):
        return replace(outcome, status="crashed") if "op_log" in job.passes[0].module.text else outcome

    run = swept(FaultyTarget(gl, damage=crash_on_log), "log", "sqrt")
    assert [case.verdict for case in run.report.targets[0].cases] == ["crash", "pass"]


def test_sweeps_merge_and_go_into_reports(gl, short_sweeps, tmp_path):
    run = merged(swept(gl, "asin"), swept(gl, "sqrt"))
    write_bundle(run, tmp_path / "sweep.zip")
    assert read_bundle(tmp_path / "sweep.zip").report.targets[0].cases == run.report.targets[0].cases
    files = bundle_contents(run)
    for name in ("summary.md", "report.html"):
        assert all(case.worst_input.encode() in files[name] for case in run.report.targets[0].cases)


def test_an_unknown_function_is_named():
    with pytest.raises(BadInput, match="cube"):
        select_functions(["SQRT", "cube"])
