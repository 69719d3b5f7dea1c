"""How even a mood journey's steps are, in energy and in sound. docs/radio.md gives the method.

python -m bench.journeys LIBRARY [--beside OTHER_VENV/bin/python]

LIBRARY holds a `.segue/`. To compare like with like, let the other Segue write it: this one opens it too.
"""

import itertools
import os
import subprocess
import sys
from statistics import fmean

import click

import segue

_JOURNEYS, _SONGS = 40, 12


@click.command()
@click.argument("library", type=click.Path(exists=True, file_okay=False))
@click.option("--beside", type=click.Path(exists=True), help="The Python of another Segue, such as the last release.")
def main(library: str, beside: str | None) -> None:
    largest: list[float] = []
    steps: list[float] = []
    with segue.open(library) as songs:
        for seed in range(_JOURNEYS):
            start, end = ("lively", "calm") if seed % 2 else ("calm", "lively")
            way = songs.journey(start, end, _SONGS, rules=segue.Rules(random_seed=seed), remember=False)
            largest.append(max(abs(a.energy - b.energy) for a, b in itertools.pairwise(way)))
            steps += itertools.starmap(songs.distance, itertools.pairwise(way))
    click.echo(f"{sys.executable}: largest step in energy {fmean(largest):.2f}, step in sound {fmean(steps):.2f}")
    if beside:
        environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        subprocess.run([beside, "-P", __file__, library], env=environment, check=True)


if __name__ == "__main__":
    main()
