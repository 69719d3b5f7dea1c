"""Every speed figure beside its peers, in one run of about fifteen minutes. docs/speed.md gives the method.

    python -m bench.speed [SONG]

SONG is as for bench.analysis.
"""

import subprocess
import sys

if __name__ == "__main__":
    for module, *arguments in (
        ("analysis", *sys.argv[1:]),
        ("search", "20000", "200000"),
        ("playing", "2000", "20000", "200000"),
    ):
        print(f"\n## {module}\n", flush=True)
        subprocess.run([sys.executable, "-m", f"bench.{module}", *arguments], check=True)
