import pytest

# A violation is otherwise only a line in the console. Trivet fails a test on a page error.
THROW_ON_CSP_VIOLATION = """addEventListener("securitypolicyviolation", (event) => {
  throw new Error(`CSP violation: ${event.violatedDirective} ${event.blockedURI}`);
})"""


@pytest.fixture
def context(context):
    context.add_init_script(THROW_ON_CSP_VIOLATION)
    return context


@pytest.fixture(scope="module")
def tab(browser, browser_context_args):
    """One page for a whole file of tests that only look. Loading Fleet and axe costs the most."""
    with browser.new_context(**browser_context_args) as context:
        context.add_init_script(THROW_ON_CSP_VIOLATION)
        yield context.new_page()
