"""Plants each fault in turn. It exits with 1 if one survives, or if some check noticed none."""

import sys
from fnmatch import fnmatchcase

import click

from gpudiag.checks.catalog import all_checks, default_suite
from tests.mutation.catalog import all_mutants, opened_targets
from tests.mutation.mutant import MutantJudge


@click.command(help=__doc__)
@click.argument("patterns", nargs=-1)
@click.option("--seed", default=1, help="For the faults' lanes and ranges, and for the suite's inputs.")
def main(patterns, seed):
    mutants = [each for each in all_mutants(seed) if any(fnmatchcase(each.name, glob) for glob in patterns or "*")]
    noticed = {}
    with opened_targets() as targets:
        judge = MutantJudge(targets, seed)
        for mutant in mutants:
            case = noticed[mutant] = judge.first_to_notice(mutant)
            print(f"found     {mutant.name}  by {case.id}" if case else f"SURVIVED  {mutant.name}", flush=True)
    found, usual = {mutant: case for mutant, case in noticed.items() if case}, set(default_suite())
    by_source = {case.check.name for mutant, case in found.items() if case in usual and not mutant.damage}
    by_bytes = {case.check.name for case in found.values() if case in usual} - by_source
    idle = [] if patterns else sorted(all_checks().keys() - by_source - by_bytes)
    print(f"\n{len(mutants)} faults, {sum(bool(each.damage) for each in mutants)} of them by damaging output bytes.")
    print(f"Found {len(found)}, {sum(case not in usual for case in found.values())} of them in a workaround's variant.")
    print(f"Of {len(all_checks())} checks, {len(by_source)} noticed a rewritten shader, {len(by_bytes)} only bytes.")
    if idle:
        print(f"These noticed nothing: {', '.join(idle)}")
    sys.exit(bool(idle) or len(found) < len(mutants))


main()
