"""The Compare screen: what differs between two reports, or which machines in a folder share their findings."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QWidget

from gpudiag.model.results import Verdict
from gpudiag.report.archive.folders import is_folder_of_reports
from gpudiag.report.bundle import read_bundle
from gpudiag.report.compare.fleet import Fleet, Group, Spread, group_reports
from gpudiag.report.compare.pair import Comparison, Difference, TargetComparison, compare_runs, lane_text
from gpudiag.session import Run
from gpudiag.ui.file_dialogs import REPORTS, ask_for_file, ask_for_folder
from gpudiag.ui.tasks import in_background
from gpudiag.ui.views import Node, Tree
from gpudiag.ui.widgets import STRETCH, button, column, label, row, show_problem, styled
from gpudiag.wording import counted

_Result = TypeVar("_Result")
_INTRODUCTION = (
    "Set a machine that works beside one that does not, or an old driver beside a new one. "
    "Choose two reports, or drop them here."
)
_DIFFERENCES = {"What differs": 500, "First": 280, "Second": 100}
_EXPANDED_UP_TO = 30  # rows in a section


class _Slot(QFrame):
    """One side of a comparison."""

    changed = Signal()

    def __init__(self, name: str) -> None:
        super().__init__()
        styled(self, "card", name)
        self.source: Path | Run | None = None
        self._current: Run | None = None
        self._shown = label("None chosen", "muted")
        self._use = button("Use the current results", lambda: self.hold(self._current), "link")
        choose = button("Choose…", self._choose)
        choose.setAccessibleName(f"Choose the {name.lower()}")
        self.setLayout(column(row(label(name, "strong", False), STRETCH, self._use, choose), self._shown, margin=12))

    def offer(self, current: Run | None) -> None:
        self._current = current
        self._use.setVisible(current is not None)

    def hold(self, source: Path | Run | None) -> None:
        self.source = source
        self._shown.setText(
            source.name if isinstance(source, Path) else "This app's results" if source else "None chosen"
        )
        self.changed.emit()

    def _choose(self) -> None:
        if path := ask_for_file(self, "Choose a report", REPORTS):
            self.hold(path)


class CompareScreen(QWidget):
    report_requested = Signal(object)  # a path

    def __init__(self) -> None:
        super().__init__()
        self._slots = _Slot("First report"), _Slot("Second report")
        self._requests = 0
        self.summary = label(role="strong")
        self.tree = Tree("Differences", _DIFFERENCES)
        self.tree.opened.connect(self.report_requested)
        folder = button(
            "Group a folder of reports…", self._choose_folder, tip="See which machines share their findings"
        )
        heading = row(label("Compare reports", "title", False), STRETCH, folder)
        slots = row(spacing=10)
        for slot in self._slots:
            slot.changed.connect(self._compare)
            slots.addWidget(slot, 1)
        layout = column(heading, label(_INTRODUCTION, "muted"), 2, slots, 2, self.summary, self.tree, margin=16)
        layout.setStretchFactor(self.tree, 1)
        self.setLayout(layout)

    def offer(self, current: Run | None) -> None:
        for slot in self._slots:
            slot.offer(current)

    def add(self, paths: Sequence[Path]) -> None:
        first, second = self._slots
        if len(paths) > 2 or any(map(is_folder_of_reports, paths)):
            self._group(paths)
        elif len(paths) == 2:
            second.hold(None)
            first.hold(paths[0])
            second.hold(paths[1])
        elif paths:
            (second if first.source else first).hold(paths[0])

    def _choose_folder(self) -> None:
        if path := ask_for_folder(self, "Choose a folder of reports"):
            self._group([path])

    def _group(self, paths: Sequence[Path]) -> None:
        for slot in self._slots:
            slot.hold(None)
        self._request(partial(group_reports, paths), self._show_fleet)

    def _compare(self) -> None:
        first, second = (slot.source for slot in self._slots)
        if first and second:
            self._request(lambda: compare_runs(_run(first), _run(second)), self._show_comparison)

    def _request(self, work: Callable[[], _Result], show: Callable[[_Result], None]) -> None:
        self._requests += 1
        request = self._requests
        self.summary.setText("Reading…")
        self.tree.show_nodes([])
        in_background(self, work, lambda result: show(result) if request == self._requests else None, self._failed)

    def _failed(self, message: str) -> None:
        self.summary.clear()
        show_problem(self, "The reports could not be compared", message)

    def _show_comparison(self, comparison: Comparison) -> None:
        nodes = [*_section("System", _rows(comparison.system)), *map(_target_node, comparison.targets)]
        nodes += [Node((f"Target {name}", "tested", "not tested"), "skipped") for name in comparison.only_first]
        nodes += [Node((f"Target {name}", "not tested", "tested"), "skipped") for name in comparison.only_second]
        self.tree.set_columns(_DIFFERENCES)
        self.tree.show_nodes(nodes)
        findings = sum(len(target.findings) for target in comparison.targets)
        verdicts = sum(len(target.verdicts) for target in comparison.targets)
        if not comparison.targets:
            self.summary.setText("These reports have no target in common.")
        elif findings or verdicts:
            self.summary.setText(f"They differ in {counted(findings, 'finding')} and {counted(verdicts, 'verdict')}.")
        else:
            self.summary.setText("They have the same findings and verdicts on the targets that they share.")

    def _show_fleet(self, fleet: Fleet) -> None:
        unreadable = [Node((str(file), why), "error") for file, why in fleet.unreadable.items()]
        groups = [_group_node(number, group, fleet.common) for number, group in enumerate(fleet.groups, 1)]
        self.tree.set_columns({"Group": 520, "": 100})
        spread = _section("Which GPU and driver each finding goes with", [*map(_spread_node, fleet.findings)])
        common = _section("Findings that every group has", [Node([finding]) for finding in fleet.common], 0)
        self.tree.show_nodes([*groups, *spread, *common, *_section("Files that could not be read", unreadable)])
        self.summary.setText(
            f"{counted(fleet.reports, 'report')}: their targets form {counted(len(groups), 'group')} by findings. "
            "Double-click a report to open it."
        )


def _run(source: Path | Run) -> Run:
    return read_bundle(source) if isinstance(source, Path) else source


def _rows(differences: Sequence[Difference]) -> list[Node]:
    return [Node((each.name, each.first or "none", each.second or "none")) for each in differences]


def _section(name: str, rows: Sequence[Node], most_open: int = _EXPANDED_UP_TO) -> Iterator[Node]:
    if rows:
        yield Node([f"{name} ({len(rows):,})"], children=lambda: rows, expanded=len(rows) <= most_open, strong=True)


def _target_node(target: TargetComparison) -> Node:
    lanes = [Node([each.case], None, partial(list, [Node([lane_text(each)])]), True) for each in target.lanes]
    sections = [
        *_section("Findings", _rows(target.findings)),
        *_section("GPU and driver", _rows(target.environment)),
        *_section("Measured profile", _rows(target.profile)),
        *_section("Verdicts", _rows(target.verdicts), 8),
        *_section("Lanes", lanes, 8),
        *_section("Same verdict, other bits", [Node([case]) for case in target.other_bits], 0),
    ]
    name = target.first if target.first == target.second else f"{target.first} against {target.second}"
    verdict: Verdict = "mismatch" if target.findings or target.verdicts else "pass"
    return Node([f"Target {name}"], verdict, lambda: sections or [Node(["No difference"])], expanded=True, strong=True)


def _spread_node(spread: Spread) -> Node:
    stacks = [Node((stack, f"{count:,} of {total:,}")) for stack, (count, total) in spread.stacks.items()]
    return Node([spread.finding], children=lambda: stacks)


def _group_node(number: int, group: Group, common: Sequence[str]) -> Node:
    members = [
        Node((f"{Path(each.file).name} ({each.target})", f"{each.renderer}, {each.driver}"), payload=Path(each.file))
        for each in group.members
    ]
    sections = [
        *_section("GPUs and drivers", [Node((stack, f"{count:,}")) for stack, count in group.stacks.items()]),
        *_section("Findings that set it apart", [Node([each]) for each in group.findings if each not in common], 5),
        *_section("Reports", members, 5),
    ]
    findings = counted(len(group.findings), "finding") if group.findings else "no findings"
    name = f"Group {number}: {counted(len(members), 'target')}, {findings}{', incomplete' * group.incomplete}"
    return Node([name], group.verdict, lambda: sections, expanded=number <= 8, strong=True)
