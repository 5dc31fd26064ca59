import pytest

from tests.gateway.browsing import CHROMIUM, Visit, chromium


# Playwright runs an event loop for as long as it is open, which other modules' tests must not meet.
@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("Chromium is not installed")
    with chromium() as running:
        yield running


@pytest.fixture
def visit(browser, product):
    tab = Visit(browser, product.url, product.key)
    yield tab
    tab.page.context.close()
    assert tab.errors == []
