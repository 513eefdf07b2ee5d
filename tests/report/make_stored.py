"""`python -m tests.report.make_stored` writes the stored report of the current format.

Run it when a format is introduced, and never after that format's release: every later version must open the file.
"""

from contextlib import closing
from pathlib import Path

from gpudiag.model.results import FORMAT
from gpudiag.report.bundle import write_bundle
from gpudiag.targets.discovery import open_target
from tests.report.runs import broken, run_on

STORED = Path(__file__).parent / "stored"

if __name__ == "__main__":
    with closing(open_target("gl")) as target:
        write_bundle(run_on(target, broken), STORED / f"format-{FORMAT}.zip")
