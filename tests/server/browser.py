"""Debian's Chromium, driven by Playwright: one browser for all tests, and a context for each person.

Playwright's blocking API keeps an event loop running in its thread, which would break every later test
that starts one. `Chromium` lets go of that loop between tests.
"""

import asyncio
import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect, sync_playwright

PATIENCE = 20_000
DESKTOP, PHONE = {"width": 1200, "height": 800}, {"width": 390, "height": 760}

both_widths = pytest.mark.parametrize("phone", [False, True], ids=["desktop", "phone"])

expect.set_options(timeout=PATIENCE)


def program():
    """The headless shell is the same engine without a window's controls, which cost more than most tests do."""
    return shutil.which("chromium-headless-shell") or shutil.which("chromium") or shutil.which("chromium-browser")


class Chromium:
    def __init__(self):
        self._playwright = sync_playwright().start()
        self._browser = self._playwright.chromium.launch(executable_path=program(), args=["--disable-gpu"])
        self._loop = asyncio._get_running_loop()
        asyncio._set_running_loop(None)

    @contextmanager
    def in_use(self):
        asyncio._set_running_loop(self._loop)
        try:
            yield self._browser
        finally:
            asyncio._set_running_loop(None)

    def close(self):
        with self.in_use():
            self._browser.close()
            self._playwright.stop()


class Visits:
    """Opens pages, and collects script errors and whatever the Content-Security-Policy had to block."""

    def __init__(self, browser):
        self._browser = browser
        self.contexts = []
        self.errors = []

    def __call__(self, served, person, path="/", *, phone=False, tenant="default", **options):
        """`person=None` is not signed in. Options are Playwright's: `locale`, `timezone_id`, `java_script_enabled`."""
        options = {"locale": "en-GB", "timezone_id": "UTC", "has_touch": phone, **options}
        context = self._browser.new_context(base_url=served.url, viewport=PHONE if phone else DESKTOP, **options)
        self.contexts.append(context)
        context.set_default_timeout(PATIENCE)
        context.on("weberror", lambda error: self.errors.append(str(error.error)))
        context.on("console", lambda said: "Content Security Policy" in said.text and self.errors.append(said.text))
        if person:
            # As a browser has them once it has been through the sign-in page.
            cookies = {**served.signed_in(person, tenant).cookies, "signoff_zone": options["timezone_id"]}
            context.add_cookies([{"name": name, "value": value, "url": served.url} for name, value in cookies.items()])
        page = context.new_page()
        page.goto(path)
        return page


def accessible(page):
    """axe-core finds nothing serious, in light or in dark, and nothing sticks out sideways."""
    page.evaluate(AXE_SCRIPT)
    found = []
    for scheme, options in (("dark", {"runOnly": ["color-contrast"]}), ("light", {})):
        page.emulate_media(color_scheme=scheme)
        results = page.evaluate("options => axe.run(options)", {"resultTypes": ["violations"], **options})
        found += [
            f"{scheme}, {each['id']}: {node['html'][:200]} {node['failureSummary']}"
            for each in results["violations"]
            if each["impact"] in ("serious", "critical")
            for node in each["nodes"]
        ]
    assert not found, "\n".join(found)
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def screenshot(page, name):
    """If SCREENSHOTS names a folder, save the page there: wide and light, and at a phone's width in the dark."""
    if folder := os.environ.get("SCREENSHOTS"):
        size = page.viewport_size
        for suffix, viewport, scheme in (("phone", PHONE, "dark"), ("desktop", DESKTOP, "light")):
            page.set_viewport_size(viewport)
            page.emulate_media(color_scheme=scheme)
            page.screenshot(path=Path(folder, f"{name}-{suffix}.png"), full_page=True)
        page.set_viewport_size(size)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def unfold(page, name):
    page.locator("summary", has_text=name).click()


def look(page, name):
    accessible(page)
    screenshot(page, name)
