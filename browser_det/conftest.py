import pytest


@pytest.fixture(scope="module")
def tab(browser, browser_context_args):
    """One page for a whole file of tests that only look. Loading Fleet and axe costs the most."""
    with browser.new_context(**browser_context_args) as context:
        yield context.new_page()
