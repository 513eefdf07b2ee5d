"""The shipped checks, and picking cases from them."""

import pkgutil
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cache
from importlib import import_module

from gpudiag.checks import families
from gpudiag.checks.check import Case, Check
from gpudiag.errors import BadInput
from gpudiag.model.ids import CaseId
from gpudiag.shader.library import SHIPPED, Library


@cache
def all_checks() -> dict[str, Check]:
    modules = (import_module(f"{families.__name__}.{found.name}") for found in pkgutil.iter_modules(families.__path__))
    return {check.name: check for module in modules for check in getattr(module, "CHECKS", ())}


@cache
def default_suite() -> tuple[Case, ...]:
    return tuple(case for check in all_checks().values() for case in check.default_cases())


def is_listed(check: Check) -> bool:
    """Whether its cases can be found again by their ids, in any process."""
    return all_checks().get(check.name) is check


def find_case(case_id: str, library: Library = SHIPPED) -> Case:
    """Any combination; an axis that the id leaves out takes its default."""
    name, choices = CaseId.parse(case_id)
    if name not in all_checks():
        raise BadInput(f"There is no check named {name!r}. 'gpudiag list' shows them all.")
    return all_checks()[name].parse(choices, library)


def select(patterns: Sequence[str], library: Library = SHIPPED) -> list[Case]:
    """A glob, family or check name picks from the default suite; a full id builds its case."""
    if not patterns:
        return list(default_suite())
    return list(dict.fromkeys(case for pattern in patterns for case in _matches(pattern.strip(), library)))


def _matches(pattern: str, library: Library) -> list[Case]:
    if any(wildcard in pattern for wildcard in "*?["):
        cases = [case for case in default_suite() if fnmatchcase(case.id, pattern)]
    elif ":" in pattern:
        return [find_case(pattern, library)]
    else:
        cases = [case for case in default_suite() if f"{case.check.name}.".startswith(f"{pattern}.")]
    if not cases:
        raise BadInput(f"No case matches {pattern!r}. 'gpudiag list' shows them all.")
    return cases
