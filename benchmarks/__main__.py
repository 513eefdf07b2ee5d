"""`make bench`: every benchmark in turn, each in a process of its own."""

import subprocess
import sys

NAMES = ("piglit", "check", "targets", "diagnosis", "sweep", "reports", "window", "workbench", "shaders")

failed = []
for name in sys.argv[1:] or NAMES:
    print(f"\n== {name}", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode:
        failed.append(name)
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
