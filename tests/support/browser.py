"""Real Chromium, and the web's servers to point it at."""

import threading
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from support.programs import need

# Without a graphics card, WebGL has to be allowed to run in software.
_FLAGS = ["--disable-quic", "--disable-component-update", "--use-angle=swiftshader", "--enable-unsafe-swiftshader"]


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=need("chromium"), args=_FLAGS)


@contextmanager
def visiting(browser, url):
    """A page. It is a failure if its scripts throw, or if it asks for anything from another place than its own."""
    faults = []
    home = "file:" if url.startswith("file:") else url
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url.startswith((home, "data:", "blob:")) or faults.append(sent.url))
        page.goto(url)
        yield page
    assert not faults


@contextmanager
def running(server):
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        yield thread
    finally:
        server.stop()
        thread.join()
