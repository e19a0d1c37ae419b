"""Runs every benchmark, or those that are named: python -m benchmarks [NAME...]"""

import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
SUPPORT = ("floor", "harness")

every = [
    path.stem
    for path in sorted([*HERE.glob("[a-z]*.py"), HERE / "everywhere"])
    if path.stem not in SUPPORT and not path.stem.endswith("_data")
]
for name in sys.argv[1:] or every:
    print(f"\n## {name}\n", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
