"""Real Chromium, and the web's servers to point it at."""

import threading
from contextlib import contextmanager

import numpy as np
from playwright.sync_api import expect, sync_playwright

from support.programs import need

# Without a graphics card, WebGL has to be allowed to run in software.
_FLAGS = ["--disable-quic", "--disable-component-update", "--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
_IS_ON_TOP = """(node) => {
  const { x, y, width, height } = node.getBoundingClientRect();
  return node.contains(document.elementFromPoint(x + width / 2, y + height / 2));
}"""
_IS_WHOLE = """(node) => {
  const text = document.createRange();
  text.selectNodeContents(node);
  const shows = (x, y) => node.contains(document.elementFromPoint(x, y));
  return [...text.getClientRects()].every(({ left, right, y, height }) =>
    shows(left + 1, y + height / 2) && shows(right - 6, y + height / 2));
}"""

DESKTOP, SMALL_PHONE, PHONE = (1280, 800), (360, 640), (390, 664)

expect.set_options(timeout=60_000)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=need("chromium"), args=_FLAGS)


@contextmanager
def visiting(browser, url, size=DESKTOP):
    """A page, with a touch screen unless it is a desktop's size.

    It is a failure if its scripts throw, or if it asks for anything from another place than its own.
    """
    faults = []
    home = "file:" if url.startswith("file:") else url
    phone = {} if size == DESKTOP else {"has_touch": True, "is_mobile": True}
    with browser.new_context(viewport={"width": size[0], "height": size[1]}, **phone) as context:
        context.set_default_timeout(120_000)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url.startswith((home, "data:", "blob:")) or faults.append(sent.url))
        page.goto(url)
        yield page
    assert not faults


def touch(page, *strokes, steps=4):
    """Put a finger down for each (from, to), move them together, and lift them."""
    screen = page.context.new_cdp_session(page)
    for step in range(steps + 1):
        places = [np.add(start, np.subtract(end, start) * step / steps).tolist() for start, end in strokes]
        fingers = [{"id": finger, "x": x, "y": y} for finger, (x, y) in enumerate(places)]
        screen.send("Input.dispatchTouchEvent", {"type": "touchMove" if step else "touchStart", "touchPoints": fingers})
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def press_at(page, code, letter):
    """Press the key at a position, on a layout that has this letter there."""
    keyboard = page.context.new_cdp_session(page)
    for kind in ("keyDown", "keyUp"):
        keyboard.send("Input.dispatchKeyEvent", {"type": kind, "code": code, "key": letter})


def expect_uncovered(page, *selectors):
    """Each is wholly in the window, and nothing lies over its middle."""
    for selector in selectors:
        expect(page.locator(selector)).to_be_in_viewport(ratio=0.99)
        assert page.locator(selector).evaluate(_IS_ON_TOP), selector


def expect_whole(text):
    """None of the locator's text is cut off."""
    assert text.evaluate(_IS_WHOLE), text.text_content()


@contextmanager
def running(server):
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        yield thread
    finally:
        server.stop()
        thread.join()
