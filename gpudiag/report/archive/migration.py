"""From format 1 to today's. Each function takes decoded JSON, and may raise any of MALFORMED."""

import re
from collections.abc import Collection
from typing import Any, Literal

from gpudiag.model.ids import CaseId, Construct, Manner, failure_key, quirk_key
from gpudiag.model.results import FORMAT, Symptom
from gpudiag.shader.glsl.declarations import interface_of
from gpudiag.shader.glsl.tree import parse

MALFORMED = (LookupError, TypeError, ValueError, AttributeError, OverflowError)

# Format 1 told findings apart by their titles alone. These are its words, and never follow today's.
_MANNERS: dict[str, Manner] = {
    "hang the driver": "hung",
    "reset the GPU": "reset",
    "crash the driver": "died",
    "do not compile": "refused",
    "results differ from those on": "differs",
}
_BLAMED = re.compile(r"Shaders with (.*?) (?:give|hang|reset|crash|sometimes|do not) |(.*?) gives ")
_CONSTRUCTS: dict[Literal["call", "operator", "stage"], re.Pattern[str]] = {
    "call": re.compile(r"(\w+)\(\)"),
    "operator": re.compile(r"[Tt]he (\S+) operator"),
    "stage": re.compile(r"[Tt]he (\w+) stage"),
}
_VARIANT = re.compile(r'[Tt]he "(.*)" (.*)')
_FEATURES = {
    "loops": "loop",
    "switch statements": "switch",
    "structs": "struct",
    "inout parameters": "inout",
    "shared memory": "shared",
    "16-bit float types": "f16",
    "matrices": "matrix",
    "32-bit float textures": "f32-texture",
    "16-bit float textures": "f16-texture",
    "8-bit textures": "u8-texture",
    "images": "image",
    "uniform blocks": "block",
}
_NOT_FINITE = ("NaN", "+Inf", "-Inf")


def migrate_report(report: Any) -> None:
    report["format"] = FORMAT
    for target in report["targets"]:
        for finding in target["findings"]:
            finding["key"] = _key(finding, CaseId.parse(finding["cases"][0]).check)
            finding["rare"] = finding.get("elsewhere", "").startswith("Seen on none of the references")
        minimal = [finding["minimal"] for finding in target["findings"] if finding.get("minimal")]
        for example in filter(
            None, (each.get("example") for each in (*target["cases"], *target["findings"], *minimal))
        ):
            example["symptom"] = _symptom(example)


def migrate_digest(digest: Any) -> bool:
    """Whether that could be done. A key that names a check needs the finding's cases, which only the report has."""
    digest["format"] = FORMAT
    findings = [finding for target in digest["targets"] for finding in target["findings"]]
    for finding in findings:
        finding["key"] = _key(finding, "")
    return not any(finding["key"].endswith(":") for finding in findings)


def _key(finding: Any, check: str) -> str:
    verdict, title = finding["verdict"], finding["title"][:1000]
    manner = next((manner for words, manner in _MANNERS.items() if words in title), None)
    if verdict == "quirk" and manner != "differs":
        return quirk_key(re.sub(r"\W+", "-", title.lower()).strip("-"))
    named = _BLAMED.match(title)
    blamed = [_construct(words) for words in re.split(", | and ", named[1] or named[2])] if named else []
    has_values = named or finding.get("example")
    return failure_key(
        verdict, manner or ("died" if verdict == "crash" else "values" if has_values else "refused"), blamed, check
    )


def _construct(words: str) -> Construct:
    for kind, pattern in _CONSTRUCTS.items():
        if match := pattern.fullmatch(words):
            return Construct(kind, match[1])
    if variant := _VARIANT.fullmatch(words):
        return Construct("choice", variant[2].lower().replace(" ", "_"), variant[1])
    axis, is_choice, value = words.partition("=")
    return Construct("choice", axis, value) if is_choice else Construct("feature", _FEATURES.get(words, words))


def _symptom(example: Any) -> Symptom:
    if example["actual"] == "never written":
        return "unwritten"
    if example["expected"] in _NOT_FINITE:
        return "special lost"
    return "not finite" if example["actual"] in _NOT_FINITE else "wrong"


def migrate_evidence(evidence: Any, is_vulkan: bool, edited: Collection[str]) -> None:
    """`edited` has the paths of the report's edits."""
    job, frames = evidence["job"], evidence["frames"]
    inputs = {frame["tensor"] for frame in frames if frame["role"] == "input"}
    for name, resource in job["resources"].items():
        resource["is_input"] = name in inputs
    for index, step in enumerate(job["passes"]):
        _migrate_pass(step, is_vulkan)
        if written := next((frame for frame in frames if frame["step"] == index), None):
            step["writes"] = [written["tensor"]]
            step["title"] = "" if written["title"] in ("output", f"pass {index + 1}") else written["title"]
    is_edited = any(path in edited for lines in evidence["origins"] for path, _ in lines)
    evidence["authority"] = "author" if is_edited or evidence["case"].startswith("experiment.") else "specification"


def _migrate_pass(step: Any, is_vulkan: bool) -> None:
    step["module"] = {"text": step["source"]}
    if step["stage"] == "fragment":
        step["draw"] = {"vertex": {"text": step["vertex_source"]}, "targets": [step["target"]]}
    if blocks := [binding for binding in step["bindings"] if binding["kind"] == "block"]:
        # A uniform block went by the name of its instance or its last member, and now goes by its own.
        names = {port.name: port.block for port in interface_of(parse(step["source"]), {}).ports}
        for binding in blocks:
            binding["name"] = names.get(binding["name"]) or binding["name"]
    step["specialization"] = [
        (at, (value % 2**32).to_bytes(4, "little")) for at, value in enumerate(step["specialization"])
    ]
    if is_vulkan:
        # Uniforms were push constants, laid out by the std430 rules.
        pushed = b""
        for data in (uniform["data"] for uniform in step.pop("uniforms")):
            pushed += bytes(-len(pushed) % (16 if len(data) == 12 else max(len(data), 1))) + data
        step["push_constants"] = pushed
