import pytest


@pytest.fixture(autouse=True)
def csp_violations_are_page_errors(context):
    """A violation is otherwise only a line in the console. Trivet fails a test on a page error."""
    context.add_init_script(
        """addEventListener("securitypolicyviolation", (event) => {
          throw new Error(`CSP violation: ${event.violatedDirective} ${event.blockedURI}`);
        })"""
    )
