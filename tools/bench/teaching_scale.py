"""Time and memory of training and of the map, on simulated songs. Linux only.

python -m bench.teaching_scale [--chromium PATH]
"""

import resource
import shutil
import tempfile
import time
from pathlib import Path

import click
import numpy as np

from bench.processes import run_segue
from bench.simulated_ears import hidden_metric, misheard
from segue_tools.emulator.simulated import write_simulated
from segue_tools.teach.learners import fit, random_tests, sorting_by
from segue_tools.teach.triplets import MetricSpace

DIMENSIONS, TESTS = 1500, 880  # 50 triplets a test
SONGS = 20_000
DRAG_STEPS = 30


def training() -> None:
    random = np.random.default_rng(0)
    sources = random.standard_normal((14_000, DIMENSIONS // 10), np.float32)
    points = np.repeat(sources, 10, axis=1) + random.standard_normal((14_000, DIMENSIONS), np.float32) / 2
    space = MetricSpace(points, tuple(str(dimension // 375) for dimension in range(DIMENSIONS)), power=1)
    listener = sorting_by(misheard(hidden_metric(space, random), 0.5, random))
    tests = random_tests(listener, np.arange(len(points)), TESTS, random)
    click.echo(f"{sum(test.triplets for test in tests):,} triplets of {DIMENSIONS:,} dimensions")
    for method in ("statistics", "logistic"):
        began, cpu = time.perf_counter(), time.process_time()
        fit(space, tests, method)
        click.echo(f"  {method}: {time.perf_counter() - began:.1f} s ({time.process_time() - cpu:.1f} s of CPU)")
    click.echo(
        f"  peak memory of the whole process: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000:.0f} MB"
    )


def mapping(folder: Path) -> None:
    write_simulated(folder, SONGS)
    for name in ("map.html", "map.html", "map.png"):  # the first run also compiles the modules
        cost = run_segue(folder / "home", "map", "--library", folder, "-o", folder / name)
        size = (folder / name).stat().st_size / 1e6
        click.echo(
            f"{name} of {SONGS:,} songs: {cost.seconds:.1f} s ({cost.cpu_seconds:.1f} s of CPU), "
            f"{cost.peak_megabytes:.0f} MB of memory, {size:.1f} MB on disk"
        )
    click.echo(cost.printed.splitlines()[-1])


def panning(page_file: Path, chromium: str) -> None:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=["--enable-unsafe-swiftshader"]).new_page()
        page.goto(page_file.as_uri(), timeout=0)
        page.locator("body[data-ready]").wait_for(timeout=300_000)
        tools = page.context.new_cdp_session(page)
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})

        def seconds() -> tuple[float, float]:
            """Read the page's CPU time in scripts, and the clock."""
            metrics = {metric["name"]: metric["value"] for metric in tools.send("Performance.getMetrics")["metrics"]}
            return metrics["ScriptDuration"], time.perf_counter()

        page.mouse.move(300, 300)
        page.mouse.down()
        began = seconds()
        for step in range(1, DRAG_STEPS + 1):
            page.mouse.move(300 + 10 * step, 300)
            page.evaluate("() => new Promise(requestAnimationFrame)")
        script, frame = 1000 * np.subtract(seconds(), began) / DRAG_STEPS
        click.echo(f"Dragging: {script:.1f} ms of script a move, and {frame:.0f} ms with the drawing")


@click.command(help=__doc__)
@click.option("--chromium", default=shutil.which("chromium"), help="Also time dragging the map in this browser.")
def main(chromium: str | None) -> None:
    training()
    with tempfile.TemporaryDirectory() as folder:
        mapping(Path(folder))
        if chromium:
            panning(Path(folder, "map.html"), chromium)


if __name__ == "__main__":
    main()
