"""Every case, by target, family and check, with a filter."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QLineEdit

from gpudiag.model.ids import CaseId
from gpudiag.model.results import WORST_FIRST, CaseResult, Report, worst
from gpudiag.session import Run
from gpudiag.ui import theme
from gpudiag.ui.check.case_panel import CasePanel, verdict_line, wrong_beside_right
from gpudiag.ui.views import Node, Tree, pairs, paragraph, title
from gpudiag.ui.widgets import column, frame, row, styled
from gpudiag.wording import counts_text

_EXPANDED_UP_TO = 100  # cases
_LEVELS: tuple[Callable[[str], str], ...] = (
    lambda case_id: CaseId.parse(case_id).family,
    lambda case_id: CaseId.parse(case_id).check,
)
_VERDICT_FILTERS = {
    "Any verdict": WORST_FIRST,
    "All that went wrong": tuple(verdict for verdict in WORST_FIRST if verdict not in ("pass", "skipped")),
} | {verdict: (verdict,) for verdict in WORST_FIRST}


class CasesTab(CasePanel):
    def __init__(self) -> None:
        words = styled(QLineEdit(placeholderText="Filter, such as: minimum packed"), "", "Filter the cases")
        words.setClearButtonEnabled(True)
        verdicts = styled(QComboBox(), "", "Verdicts to show")
        verdicts.addItems(list(_VERDICT_FILTERS))
        tree = Tree("Cases", {"Case": 440, "Result": 100})
        tree.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        super().__init__("case", frame(column(row(words, verdicts), tree)), [730, 360])
        self.filter, self.verdicts, self.tree = words, verdicts, tree
        self._run = Run(Report(), {})
        words.textChanged.connect(self._list)
        verdicts.currentIndexChanged.connect(self._list)
        tree.chosen.connect(self._choose)
        tree.opened.connect(lambda: self.open_case())

    def show_run(self, run: Run) -> None:
        self._run = run
        self._list()

    def _list(self) -> None:
        words = self.filter.text().lower().replace("*", " ").split()
        verdicts = _VERDICT_FILTERS[self.verdicts.currentText()]
        matches = []
        for target in self._run.report.targets:
            cases = [case for case in target.cases if case.verdict in verdicts]
            for word in words:
                cases = [case for case in cases if word in case.id.lower()]
            matches += [(target, cases)] if cases else []
        few = sum(len(cases) for _, cases in matches) <= _EXPANDED_UP_TO
        nodes = [
            _branch(f"{target.id}: {target.renderer}", target.id, cases, 0, few, opened=few or not index)
            for index, (target, cases) in enumerate(matches)
        ]
        self.tree.show_nodes(nodes or [Node(["No case matches."])])
        self._choose(None)

    def _choose(self, payload: tuple[str, CaseResult] | None) -> None:
        if payload:
            target_id, case = payload
            self.describe(partial(_account, case), (target_id, case.id), (target_id, case.id) in self._run.evidence)
        else:
            self.describe(lambda: [paragraph("Choose a case to see its result.", theme.colors().muted)], None)


def _branch(name: str, target_id: str, cases: Sequence[CaseResult], level: int, few: bool, opened: bool) -> Node:
    counts = Counter(case.verdict for case in cases)
    return Node((name, counts_text(counts)), worst(counts), partial(_children, target_id, cases, level, few), opened)


def _children(target_id: str, cases: Sequence[CaseResult], level: int, few: bool) -> Iterator[Node]:
    if level == len(_LEVELS):
        for case in sorted(cases, key=lambda case: WORST_FIRST.index(case.verdict)):
            choices = str(CaseId.parse(case.id).choices).replace(",", ", ")
            yield Node((choices or case.id, case.verdict), case.verdict, payload=(target_id, case))
        return
    groups: dict[str, list[CaseResult]] = {}
    for case in cases:
        groups.setdefault(_LEVELS[level](case.id), []).append(case)
    for name, group in sorted(groups.items()):
        yield _branch(name, target_id, group, level + 1, few, few)


def _account(case: CaseResult) -> Iterator[str]:
    name, choices = CaseId.parse(case.id)
    yield title(name) + verdict_line(case.verdict) + paragraph(case.reason)
    if case.example:
        yield wrong_beside_right(case.example, case.verdict)
    facts = {
        "Values judged": f"{case.values:,}",
        "Wrong": case.failures and f"{case.failures:,}",
        "Allowed": case.example and case.example.allowed,
        "Largest error": case.max_ulp is not None and f"{case.max_ulp:,.4g} ULP",
        "Runs that failed": case.runs > 1 and f"{case.failed_runs} of {case.runs}",
    }
    yield pairs([*((name, text) for name, text in facts.items() if text), *case.facts.items(), *choices.items()])
    yield paragraph(case.note, theme.colors().muted)
