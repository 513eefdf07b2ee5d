"""Public reports whose symptoms match what was measured."""

import tomllib
from collections.abc import Collection
from functools import cache
from typing import Any

from gpudiag.model.results import Resemblance
from gpudiag.paths import RESOURCES

_MOST = 3


@cache
def _table(name: str) -> dict[str, Any]:
    return tomllib.loads((RESOURCES / name).read_text(encoding="utf-8"))


def resemblances(measured: Collection[str], modelled: Collection[str]) -> tuple[Resemblance, ...]:
    """`measured` has constructs, conditions and pattern tags; `modelled`, the reports behind the failing checks."""
    found = []
    for key, report in _table("field_reports.toml").items():
        needs = _table("symptoms.toml").get(key, [])
        shared = [next((symptom for symptom in any_of if symptom in measured), "") for any_of in needs]
        if all(shared) and (needs or key in modelled):
            same_test = ["the check that is modelled on it fails"] if key in modelled else []
            found.append(Resemblance(key, report["title"], report["url"], (*shared, *same_test)))
    return tuple(sorted(found, key=lambda each: -len(each.shared))[:_MOST])
