"""The stack that really ran, as labelled lines."""

from gpudiag.model.results import Report, TargetReport

_LANGUAGES = {"desktop": "GLSL", "es": "GLSL ES", "vulkan": "Vulkan GLSL"}
_LABELS = {"os": "OS", "pci": "PCI ids"}


def run_facts(report: Report) -> dict[str, str]:
    facts = {"gpudiag": report.version, "Seed": str(report.seed)}
    facts |= {_label(name): text for name, text in report.system.items()}
    return facts | ({"Edited shaders": ", ".join(sorted(report.edits))} if report.edits else {})


def target_facts(target: TargetReport) -> dict[str, str]:
    info = target.info
    return {
        "GPU": info.renderer,
        "Vendor": info.vendor,
        "Driver": info.driver,
        "API": f"{info.api}, {_LANGUAGES[info.dialect.language]} {info.dialect.version}",
        "Software driver": "yes" if info.software else "no",
        **{_label(name): text for name, text in info.details.items()},
    }


def limit_facts(target: TargetReport) -> dict[str, str]:
    return {f"Limit: {name.replace('_', ' ')}": f"{limit:,}" for name, limit in target.info.limits.items()}


def environment(report: Report, target: TargetReport) -> dict[str, str]:
    return target_facts(target) | run_facts(report) | limit_facts(target)


def _label(name: str) -> str:
    return name if name.startswith("$") else _LABELS.get(name, name[:1].upper() + name[1:].replace("_", " "))
