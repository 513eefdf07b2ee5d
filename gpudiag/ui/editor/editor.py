"""The live editor: a case's files, what was changed in them, what the driver got, and the inputs."""

import difflib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSize, Qt, QUrl, Signal
from PySide6.QtGui import QAction, QDesktopServices, QTextCursor
from PySide6.QtWidgets import QInputDialog, QListWidget, QMessageBox, QPlainTextEdit, QSizePolicy, QTabWidget, QWidget

from gpudiag.shader.library import variant_of
from gpudiag.shader.logs import Problem
from gpudiag.ui import theme
from gpudiag.ui.controls import Banner, button, choice, command, group, menu_button, refill
from gpudiag.ui.editor.code_edit import CodeEdit, code_document, replace_text
from gpudiag.ui.editor.documents import Documents
from gpudiag.ui.editor.find_bar import FindBar
from gpudiag.ui.editor.highlight import DiffHighlighter
from gpudiag.ui.editor.impact_page import ImpactPage
from gpudiag.ui.editor.inputs import InputsPage
from gpudiag.ui.editor.watch_bar import WatchBar, expression_at
from gpudiag.ui.widgets import column, frame, styled, tooltip
from gpudiag.ui.workbench_signals import WorkbenchSignals
from gpudiag.workbench.shown import Source
from gpudiag.workbench.state import State
from gpudiag.workbench.workbench import Workbench

SOURCE, CHANGES, ASSEMBLED, INPUTS, IMPACT = range(5)
_SHOWN_PROBLEMS = 4


class Editor(QWidget):
    watch_wanted = Signal(str, QTextCursor)  # a file, and a selection in it

    def __init__(self, bench: Workbench, signals: WorkbenchSignals, watch_bar: WatchBar) -> None:
        super().__init__()
        self._bench, self._watch_bar = bench, watch_bar
        self.path = ""
        self._used: Sequence[str] = ()
        self._sources: Sequence[Source] = ()
        self.problems: Sequence[Problem] = ()
        self.documents = Documents(self, bench.state.project.store)
        self.documents.typed.connect(bench.touch)
        self.documents.changed.connect(self._files_changed)
        self.documents.failed.connect(bench.tell)
        self._make_parts()
        self._make_actions()
        tools = group(
            self.file_box, button(self.watch, "Watch"), button(self.revert, "Revert"), menu_button("More", self._more)
        )
        self.setLayout(column(tools, self.hint, self.tabs, self.find_bar, self.problem_list, spacing=5))
        signals.chosen.connect(self._follow_choice)
        signals.finished.connect(self._show_run)

    @property
    def _state(self) -> State:
        return self._bench.state

    def _make_parts(self) -> None:
        self.file_box = choice("File", "This case's files come first", 14)
        self.file_box.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.file_box.activated.connect(lambda: self._file_picked(self.file_box.currentData()))
        self.hint = Banner("Editor message")
        self.code, self.assembled = CodeEdit("Shader source"), CodeEdit("Assembled source")
        self._blank = code_document("", self)
        self.assembled.setReadOnly(True)
        self.assembled.show_document(code_document("", self))
        self.pass_box = choice("Pass", "The text that the driver's compiler got", 12)
        self.pass_box.activated.connect(self._show_page)
        self.diff = styled(
            QPlainTextEdit(readOnly=True, placeholderText="This file has no changes."), "panel", "Changes"
        )
        self.diff.setFont(theme.mono_font())
        self.diff.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        DiffHighlighter(self.diff.document())
        self.inputs, self.impact = InputsPage(), ImpactPage()
        self.inputs.changed.connect(self._bench.set_input)
        self.inputs.reset.connect(self._bench.reset_inputs)
        self.impact.wanted.connect(self._rerun_users)
        self.impact.case_chosen.connect(self._bench.choose_id)
        self.tabs = styled(QTabWidget(), "", "Editor pages")
        assembled = frame(column(self.pass_box, self.assembled, spacing=4))
        pages = {
            "Source": self.code,
            "Changes": self.diff,
            "Assembled": assembled,
            "Inputs": self.inputs,
            "All cases": self.impact,
        }
        for title, page in pages.items():
            self.tabs.addTab(page, title)
        self.tabs.currentChanged.connect(self._show_page)
        self.find_bar = FindBar(self.code)
        self.problem_list = styled(QListWidget(), "panel", "Compiler messages")
        self.problem_list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.problem_list.setWordWrap(True)
        self.problem_list.setIconSize(QSize(14, 14))
        self.problem_list.itemClicked.connect(self._go_to_problem)
        self.problem_list.itemActivated.connect(self._go_to_problem)
        self.problem_list.hide()

    def _make_actions(self) -> None:
        self.watch = command(
            self, "&Watch selection", self._watch, "F9", "Show the selected expression's value in each lane"
        )
        self.revert = command(
            self, "Re&vert to original", self._revert, tip="Go back to the original text. Undo brings your edit back."
        )
        self.new_variant = command(self, "Save as new &variant…", self._ask_variant, "Ctrl+Shift+S")
        self.rerun = command(self, "Rerun &all cases that use this file", self._rerun_users, "Shift+F5")
        self.finding = [
            command(self, "&Find…", partial(self._find, False), "Ctrl+F"),
            command(self, "R&eplace…", partial(self._find, True), "Ctrl+H"),
            command(self, "Find &next", self.find_bar.find_next, "F3"),
        ]
        self._outside = command(
            self, "Show file in its f&older", self._reveal, tip="Changes made in another editor are run too"
        )
        self._more = [*self.finding[:2], self.new_variant, self.rerun, self._outside]

    def menu_actions(self) -> list[QAction]:
        return [self.watch, self._watch_bar.stop_action, self.revert, self.new_variant, self.rerun, self._outside]

    def _follow_choice(self) -> None:
        state = self._state
        if state.project.store is not self.documents.store:
            if state.project.store.folder != self.documents.store.folder:
                self._watch_bar.forget()
                self.open_file("")
            self.documents.use(state.project.store)
            self._show_file()
        variant = variant_of(self.path)
        if variant and state.case and (chosen := state.case.axes.get(variant[0], variant[1])) != variant[1]:
            self._watch_bar.forget()
            self.open_file(f"snippets/{variant[0]}/{chosen}.glsl")

    def _show_run(self, fresh: bool) -> None:
        state, latest = self._state, self._state.latest
        known = set(state.project.store.paths()) if state.has_files else set()
        self.problems = latest.problems if latest else ()
        if not latest or latest.sources:
            self._sources = latest.sources if latest else ()
            self._used = [path for path in latest.paths if path in known] if latest else ()
        if not latest:
            self.documents.reload()
            self.path = ""
        if not self.path or (fresh and self.path not in self._used and not self.problems):
            self.open_file(self._first_file(known))
            if latest and not state.case:
                self.tabs.setCurrentIndex(ASSEMBLED)
        shown = latest if latest and latest.frames else state.good
        self.inputs.show_inputs(shown.inputs if shown else [], list(state.inputs))
        self.tabs.setTabEnabled(INPUTS, bool(state.case))
        self._list_problems()
        self._show_file()

    def _first_file(self, known: set[str]) -> str:
        """One that the user has edited, one that the compiler or the diagnosis blames, or the first wrong pass's."""
        state, latest = self._state, self._state.latest
        cause = state.origin.cause(state.case_id) if state.origin else ""
        candidates = [state.project.manifest] if state.project.mistake else []
        blamed = [problem.path for problem in self.problems if problem.is_error]
        # A half-typed line is often reported in the file that follows it.
        candidates += [*filter(state.project.store.is_edited, [*blamed, *self._used]), *blamed]
        candidates += [path for path in self._used if path.startswith(f"snippets/{cause}/")]
        if latest and (step := latest.result.first_wrong_pass or 0) < len(latest.sources):
            candidates += [
                path for path, _ in reversed(latest.sources[step].origins) if not path.startswith("snippets/")
            ]
        candidates += [
            *self._used,
            *(sorted(state.project.files(), key=lambda p: p.endswith(".toml")) if state.project.path else ()),
        ]
        return next((path for path in candidates if path in known), "")

    def open_file(self, path: str) -> None:
        self.path = path
        self.code.show_document(self.documents.document(path) if path else self._blank)
        self.code.setReadOnly(not path)
        self._show_file()

    def _file_picked(self, path: str) -> None:
        """Picking another variant of one of the case's snippets switches the case to it."""
        self.open_file(path)
        self.tabs.setCurrentIndex(SOURCE)
        case, variant = self._state.case, variant_of(path)
        if case and variant and case.axes.get(variant[0], variant[1]) != variant[1]:
            self._bench.choose(case.changed(**{variant[0]: variant[1]}))

    def _show_file(self) -> None:
        state, store, path = self._state, self.documents.store, self.path
        paths = [*self._used, *state.project.files(), *[path] * bool(path)] if state.has_files else []
        marks = {
            each: " (yours)" if store.original(each) is None else " (edited)" * store.is_edited(each) for each in paths
        }
        refill(self.file_box, {each: each + mark for each, mark in marks.items()}, path)
        if not path:
            self.file_box.setCurrentIndex(-1)
        self.file_box.setEnabled(bool(paths))
        for action in (self.watch, self.rerun, self._outside):
            action.setEnabled(bool(path))
        self.revert.setEnabled(bool(path) and store.is_edited(path))
        self.new_variant.setEnabled(bool(variant_of(path)))
        if state.latest and not state.case:
            self.hint.say(
                "This machine does not have the case's files. Assembled shows its stored shaders; Run replays them."
            )
        elif (
            self._used
            and path not in (*self._used, state.project.manifest)
            and not state.outdated
            and not self.problems
        ):
            self.hint.say("This case does not use this file. All cases finds and runs those that do.")
        else:
            self.hint.say("")
        self.code.show_problems([problem for problem in self.problems if problem.path == path])
        if not state.outdated:
            sources = state.latest.sources if state.latest and not state.notice else ()
            self.code.show_compiled({line for each in sources for file, line in each.origins if file == path})
        self.code.show_watch(self._watch_bar.selection)
        self._show_page()

    def _show_page(self) -> None:
        store, page = self.documents.store, self.tabs.currentIndex()
        if page == CHANGES:
            before, after = (store.original(self.path) or "").splitlines(), self.code.toPlainText().splitlines()
            lines = difflib.unified_diff(before, after, f"a/{self.path}", f"b/{self.path}", lineterm="")
            self.diff.setPlainText("\n".join(lines))
        elif page == ASSEMBLED:
            titles = {str(at): f"Pass {at + 1}: {source.title}" for at, source in enumerate(self._sources)}
            refill(self.pass_box, titles, self.pass_box.currentData())
            self.pass_box.setVisible(len(titles) > 1)
            source = self._sources[self.pass_box.currentIndex()] if titles else Source("", "", ())
            replace_text(self.assembled.document(), source.text)
            lines_by_origin = {tuple(origin): number for number, origin in enumerate(source.origins, 1)}
            here = ((lines_by_origin.get((each.path, each.line)), each) for each in self.problems)
            self.assembled.show_problems([Problem(each.text, "", line, each.is_error) for line, each in here if line])

    def _list_problems(self) -> None:
        self.problem_list.clear()
        for index, problem in enumerate(self.problems):
            self.problem_list.addItem(str(problem).removeprefix("snippets/"))
            self.problem_list.item(index).setIcon(theme.verdict_icon("fault" if problem.is_error else "quirk"))
            self.problem_list.item(index).setToolTip(tooltip(str(problem)))
        self.problem_list.setFixedHeight(
            min(2 * len(self.problems), _SHOWN_PROBLEMS + 1) * (self.fontMetrics().height() + 2) + 10
        )
        self.problem_list.setVisible(bool(self.problems))

    def _go_to_problem(self) -> None:
        problem = self.problems[self.problem_list.currentRow()]
        if self._state.case and problem.path in self.documents.store.paths():
            self.open_file(problem.path)
            self.tabs.setCurrentIndex(SOURCE)
            self.code.go_to_line(problem.line)
            self.code.setFocus()

    def _files_changed(self, paths: list[str]) -> None:
        self._bench.files_changed(paths)
        self._show_file()

    def _find(self, replacing: bool) -> None:
        if replacing or self.tabs.currentIndex() > ASSEMBLED:
            self.tabs.setCurrentIndex(SOURCE)
        self.find_bar.open((self.code, self.diff, self.assembled)[self.tabs.currentIndex()], replacing)

    def _watch(self) -> None:
        selection = expression_at(self.code.textCursor())
        if self.tabs.currentIndex() != SOURCE or not selection.hasSelection():
            self.hint.say("Select an expression in the source, then press Watch.")
            return
        after = QTextCursor(selection)
        after.clearSelection()  # it would hide the watch's own mark
        self.code.setTextCursor(after)
        self.watch_wanted.emit(self.path, selection)

    def _revert(self) -> None:
        store, path, case = self.documents.store, self.path, self._state.case
        variant = variant_of(path)
        if store.original(path) is None and variant:
            question = f"{variant[1]} is your own variant, so it has no original. Delete it?"
            if QMessageBox.question(self, "Revert", question) != QMessageBox.StandardButton.Yes:
                return
            if case and case.axes.get(variant[0]) == variant[1]:
                self._bench.choose(case.changed(**{variant[0]: case.check.axes[variant[0]].values[0]}))
        self.documents.apply(partial(store.revert, path), path)

    def _ask_variant(self) -> None:
        name, accepted = QInputDialog.getText(self, "Save as new variant", "Name of the new variant:")
        if accepted:
            self.save_variant(name.strip())

    def save_variant(self, name: str) -> None:
        path, variant = self.path, variant_of(self.path)
        if variant and self.documents.apply(partial(self.documents.store.add_variant, path, name), path):
            self._file_picked(f"snippets/{variant[0]}/{name}.glsl")

    def _rerun_users(self) -> None:
        self.documents.save()
        bench, state = self._bench, self._state
        if bench.target and state.case and self.path:
            self.tabs.setCurrentIndex(IMPACT)
            edited = replace(bench.trial(state.case), inputs={})
            cases = list(dict.fromkeys([state.case, *state.project.cases]))
            self.impact.start(bench.target, self.path, cases, edited, state.project.store.base)
        else:
            self.hint.say("Open a case and a target first.")

    def _reveal(self) -> None:
        store = self.documents.store
        if self.documents.apply(partial(store.write, self.path, self.code.toPlainText()), self.path):
            self.hint.say(f"Edit {store.file(self.path)} in any editor; it is reloaded when you save it.")
            QDesktopServices.openUrl(QUrl.fromLocalFile(str(store.file(self.path).parent)))
