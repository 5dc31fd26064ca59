"""The dashboard in headless Chromium."""

import os
import re
import shutil
from contextlib import contextmanager
from urllib.parse import urlencode

from playwright.sync_api import expect, sync_playwright

LAPTOP, TABLET = {"width": 1366, "height": 900}, {"width": 768, "height": 1024}
CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
expect.set_options(timeout=60_000)


class Visit:
    """One tab. It notes console errors, and blocks and notes every request that would leave the product."""

    def __init__(self, browser, url, key, viewport=LAPTOP):
        self.url, self.errors = url, []
        self.page = browser.new_context(viewport=viewport).new_page()
        self.page.set_default_timeout(60_000)
        self.page.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on(
            "dialog",
            lambda dialog: dialog.accept() if dialog.type == "confirm" else self.errors.append("a dialog"),
        )
        self.page.route(lambda address: not address.startswith((f"{url}/", f"blob:{url}")), self._refuse)
        self.page.goto(f"{url}/#key={key}" if key else url)

    def _refuse(self, route):
        self.errors.append(f"an outside request: {route.request.url}")
        route.abort()

    def open(self, name, **query):
        self.page.goto(f"{self.url}/#/{name}?{urlencode(query)}")
        expect(self.page.locator("nav [aria-current]")).to_have_attribute("href", re.compile(f"^#/{name}"))
        return self.settled()

    def settled(self):
        """Once nothing is loading. The page."""
        self.page.evaluate("new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))")
        expect(self.page.locator("[aria-busy]:visible, .loading:visible")).to_have_count(0)
        return self.page


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)
