"""Runs `segue` commands on a clock that it is told, in whichever Python and Segue started it. bench.month drives it.

Each line in is JSON: the time, SEGUE_HOME and the arguments. Each line out is the exit status and what was printed.
"""

import json
import os
import sys
import time
from unittest import mock

from click.testing import CliRunner


def main() -> None:
    del sys.path[0]  # this folder, whose modules would hide others of their names
    from segue_tools import cli

    localtime = time.localtime
    for line in sys.stdin:
        now, os.environ["SEGUE_HOME"], arguments = json.loads(line)
        with (
            mock.patch("time.time", lambda now=now: now),
            mock.patch("time.localtime", lambda seconds=None, now=now: localtime(now if seconds is None else seconds)),
        ):
            result = CliRunner().invoke(cli.main, arguments, catch_exceptions=False)
        print(json.dumps([result.exit_code, result.output]), flush=True)


if __name__ == "__main__":
    main()
