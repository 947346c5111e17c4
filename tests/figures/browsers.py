"""Chromium and Firefox behind one small interface, so that a test of the report can run in both."""

import base64
import io
import os
import shutil
import warnings
from contextlib import contextmanager
from unittest import mock

import pytest

QUIET = ["--disable-gpu", "--disable-background-networking", "--disable-component-update", "--disable-sync"]


def program(*names):
    if (found := next(filter(None, map(shutil.which, names)), None)) is None:
        pytest.skip(f"there is no {names[0]} on the PATH")
    return found


@contextmanager
def chromium():
    path = program("chromium", "chromium-browser")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        started = playwright.chromium.launch(executable_path=path, args=QUIET)
        yield started
        started.close()


@contextmanager
def firefox(folder):
    marionette = pytest.importorskip("marionette_driver.marionette")
    options = {"app": "fxdesktop", "headless": True, "port": 0, "workspace": str(folder)}
    path = os.path.realpath(program("firefox-esr", "firefox"))
    # Without this variable, Firefox ignores Marionette's wish that it fetch no settings from its makers.
    with mock.patch.dict(os.environ, MOZ_REMOTE_SETTINGS_DEVTOOLS="1"), warnings.catch_warnings():
        # Marionette leaves a socket open each time that it asks whether Firefox has started.
        warnings.filterwarnings("ignore", "unclosed <socket", ResourceWarning)
        started = marionette.Marionette(bin=path, gecko_log=str(folder), **options)
    try:
        started.start_session()
        yield started
    finally:
        started.cleanup()


@contextmanager
def window_in(name, folder):
    """Yields a window of that browser. `folder` is for the files that it needs."""
    if name == "chromium":
        with chromium() as browser:
            yield ChromiumWindow(browser.new_page(offline=True))
    else:
        with firefox(folder) as driver:
            yield FirefoxWindow(driver, folder)


class Window:
    def box(self, selector):
        """The left, top, right and bottom of an element, within the window."""
        found = f"document.querySelector({selector!r}).getBoundingClientRect()"
        return self.run(f"((box) => [box.left, box.top, box.right, box.bottom])({found})")

    def scroll_to(self, selector):
        self.run(f"document.querySelector({selector!r}).scrollIntoView()")

    def choose_text(self, menu, text):
        """Chooses the first option that starts so."""
        self.choose(menu, [each.startswith(text) for each in self.texts(f"{menu} option")].index(True))

    def text(self, selector):
        return self.texts(selector)[0]

    def texts(self, selector):
        return self.run(f"[...document.querySelectorAll({selector!r})].map((each) => each.textContent)")

    def printed(self):
        """The text of the printed page, with no spaces, since lines may break anywhere."""
        pages = pytest.importorskip("pypdf").PdfReader(io.BytesIO(self.pdf())).pages
        return "".join("".join(page.extract_text() for page in pages).split())


class ChromiumWindow(Window):
    def __init__(self, page):
        self.page, self.run, self.click = page, page.evaluate, page.click

    def open(self, path, size=(1280, 720)):
        self.page.set_viewport_size({"width": size[0], "height": size[1]})
        self.page.goto(path.as_uri())

    def choose(self, menu, index):
        self.page.focus(menu)
        self.page.select_option(menu, index=index)

    def press_right(self):
        self.page.keyboard.press("ArrowRight")

    def back(self):
        self.page.go_back()

    def pdf(self):
        return self.page.pdf(format="A4")


class FirefoxWindow(Window):
    def __init__(self, driver, folder):
        self.driver, self.folder = driver, folder

    def open(self, path, size=None):
        """Opens the page. With a `size` it is in a frame, since no window is as narrow as a phone."""
        if size is None:
            self.driver.navigate(path.as_uri())
            return
        style = f"width: {size[0]}px; height: {size[1]}px; border: 0"
        holder = self.folder / "frame.html"
        holder.write_text(f'<!DOCTYPE html><iframe src="{path.as_uri()}" style="{style}"></iframe>')
        self.driver.set_window_rect(width=1400, height=1000)
        self.driver.navigate(holder.as_uri())
        self.driver.switch_to_frame(0)

    def run(self, expression):
        return self.driver.execute_script(f"return {expression}", sandbox=None)

    def click(self, selector):
        self.driver.find_element("css selector", selector).click()

    def choose(self, menu, index):
        self.driver.find_elements("css selector", f"{menu} option")[index].click()
        self.run(f"document.querySelector({menu!r}).focus()")

    def press_right(self):
        self.driver.actions.sequence("key", "keyboard").send_keys("\ue014").perform()

    def back(self):
        self.driver.go_back()

    def pdf(self):
        return base64.b64decode(
            self.driver._send_message("WebDriver:Print", {"shrinkToFit": False}, key="value")
        )
