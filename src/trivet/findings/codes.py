"""The registry of finding codes. The manual's page of codes is generated from it."""

from enum import Enum, StrEnum
from typing import Literal, Self

Severity = Literal["error", "warning", "known"]


class Group(Enum):
    BUILD = "Build"
    LOAD = "Load"
    DRAW = "Draw"
    COMPARE = "Compare"
    LINKS = "Links"
    NAVIGATE = "Navigate"
    OPT_IN = "Opt in"
    TESTS = "Tests"
    CHECKS = "Checks"
    FORMS = "Forms"
    SCREENSHOTS = "Screenshots"
    STORIES = "Stories"


SCAN_STAGES = (
    Group.BUILD,
    Group.LOAD,
    Group.DRAW,
    Group.COMPARE,
    Group.LINKS,
    Group.NAVIGATE,
    Group.OPT_IN,
)
"""The groups whose codes a docs scan can report."""


class Code(StrEnum):
    """Each code, with its group, its default severity, its meaning and the usual fix."""

    group: Group
    severity: Severity
    meaning: str
    fix: str

    def __new__(cls, code: str, group: Group, severity: Severity, meaning: str, fix: str) -> Self:
        member = str.__new__(cls, code)
        member._value_ = code
        member.group, member.severity, member.meaning, member.fix = group, severity, meaning, fix
        return member

    # fmt: off
    BUILD_FAILED = ("build-failed", Group.BUILD, "error",
        "The site's build failed, or a strict build printed a warning.",
        "Fix what the build's output names.")
    MISSING_SNIPPET = ("missing-snippet", Group.BUILD, "error",
        "A page includes a file, or a section of one, that does not exist.",
        "Correct the name, which starts from the `base_path` of pymdownx.snippets, or restore it.")
    NO_PAGES = ("no-pages", Group.BUILD, "error",
        "The site has no pages, or none of them matches `only`.",
        "Name a MkDocs configuration whose `docs_dir` has Markdown files, or a built site.")

    EXTERNAL_RUNTIME = ("external-runtime", Group.LOAD, "warning",
        "Mermaid comes from another origin. With `self_contained`, this is an error.",
        "Serve it from the site: add `trivet-mermaid` to `plugins` in the MkDocs configuration.")
    EXTERNAL_SCRIPT = ("external-script", Group.LOAD, "warning",
        "A script comes from another origin. With `self_contained`, this is an error.",
        "Copy the script into the site, or add its origin to `block` or `allow`.")
    EXTERNAL_REQUEST = ("external-request", Group.LOAD, "error",
        "A request went to another origin. A scan only warns, unless `self_contained` is set.",
        "Serve the resource yourself, or add its origin to `block` or `allow`.")
    MISSING_RESOURCE = ("missing-resource", Group.LOAD, "error",
        "The server responded with 404 to a page's request.",
        "Add the file, or correct the URL. MkDocs does not adjust URLs in raw HTML.")
    SERVER_ERROR = ("server-error", Group.LOAD, "error",
        "The server responded with a 5xx status to a page's request.",
        "Fix the server. A test can expect the response with @pytest.mark.expect_status.")
    REQUEST_FAILED = ("request-failed", Group.LOAD, "error",
        "A request got a 405 or no complete response, or a file that the page needs got a 4xx.",
        "Look at the server's log, and at what may stand between the browser and the file.")
    RESOURCE_UNUSABLE = ("resource-unusable", Group.LOAD, "error",
        "A file has the wrong type or integrity hash, or cannot be decoded.",
        "Check that the file exists. A catch-all route may be sending HTML in its place.")
    CSP_VIOLATION = ("csp-violation", Group.LOAD, "error",
        "The page's Content Security Policy refused something that the page tried.",
        "Change the page to suit the policy, or widen the directive that the finding names.")
    PAGE_ERROR = ("page-error", Group.LOAD, "error",
        "A page threw an uncaught error. A scan only warns of a global that an aborted script may "
        "have defined.",
        "Fix the script, or keep it off the pages that it is not meant for.")
    LOGGED_EXCEPTION = ("logged-exception", Group.LOAD, "error",
        "A framework gave an exception to `console.error`, or the page silenced a mistake.",
        "Fix the script. If the page recovers, catch the exception and log it with `console.warn`.")
    CONSOLE_ERROR = ("console-error", Group.LOAD, "warning",
        "The console shows an error that may be harmless. `console_errors` can make this an error.",
        "Fix what the message names, or log it with `console.warn`.")
    BROWSER_ERROR = ("browser-error", Group.LOAD, "error",
        "The browser logged an error that no other code covers, such as an invalid SVG path.",
        "Fix what the browser's message names.")
    PAGE_UNRESPONSIVE = ("page-unresponsive", Group.LOAD, "error",
        "A page hung for `page_timeout` seconds, or crashed its tab.",
        "Look for a script that never ends. If the page is only slow, raise --page-timeout.")
    NOT_FULLY_CHECKED = ("not-fully-checked", Group.LOAD, "warning",
        "A scan could not see all that a page does, such as after a response that never came.",
        "Check that part of the page in a browser, or in a test of your own.")

    DIAGRAM_SYNTAX = ("diagram-syntax", Group.DRAW, "error",
        "Mermaid rejected the source of a diagram.",
        "Correct this line or the one before it, following Mermaid's syntax for the diagram type.")
    DIAGRAM_NOT_RENDERED = ("diagram-not-rendered", Group.DRAW, "error",
        "Mermaid never drew a diagram in the element that holds its source.",
        "Load Mermaid on this page, and run it after the element exists.")
    DIAGRAM_SHOWN_AS_CODE = ("diagram-shown-as-code", Group.DRAW, "error",
        "Readers see a diagram's source as a code block.",
        "Open the fence with exactly ```mermaid, and list `mermaid` under `custom_fences` of "
        "pymdownx.superfences.")
    DIAGRAM_DEGENERATE = ("diagram-degenerate", Group.DRAW, "error",
        "A diagram is empty, has collapsed, or shows one of Mermaid's notices instead.",
        "Give it some content, and draw it only while it is visible.")
    DIAGRAM_ALTERED = ("diagram-altered", Group.DRAW, "error",
        "The build joined a diagram's lines or removed their indentation, which changes its "
        "meaning.",
        "Make the minifier or hook keep the white space in Mermaid's elements. Most leave a <pre> "
        "alone, which `fence_code_format` writes.")
    MATH_NOT_RENDERED = ("math-not-rendered", Group.DRAW, "error",
        "Readers see TeX source instead of a formula.",
        "Load KaTeX or MathJax, and run it after each navigation.")
    CHART_NOT_RENDERED = ("chart-not-rendered", Group.DRAW, "error",
        "A chart stays empty or shows an error.",
        "Correct the chart's specification, and load its library on this page.")
    MARKUP_NOT_RENDERED = ("markup-not-rendered", Group.DRAW, "error",
        "Readers see Markdown or reStructuredText source, such as a list run into a paragraph.",
        "Add the blank line or the extension that the finding names.")

    DIAGRAM_UNDECLARED = ("diagram-undeclared", Group.COMPARE, "error",
        "A page has a diagram that its declaration does not list.",
        "Declare it with `trivet docs --update`, or remove it.")
    DIAGRAM_MISSING = ("diagram-missing", Group.COMPARE, "error",
        "A declared diagram, or its page, does not exist.",
        "Restore the diagram, or remove its declaration.")
    DIAGRAM_LABEL = ("diagram-label", Group.COMPARE, "error",
        "A diagram does not show a label that is declared for it.",
        "Restore the label, or declare the new one. The whole label must match.")
    DECLARATIONS_EMPTY = ("declarations-empty", Group.COMPARE, "warning",
        "The declarations file is empty, so no diagram is compared with it.",
        "Fill it with `trivet docs --update`, or restore it.")
    KNOWN_FINDING_UNUSED = ("known-finding-unused", Group.COMPARE, "warning",
        "The file of known findings lists a finding that no longer occurs.",
        "Remove the entry, or accept again with `pytest --trivet-accept` or `--accept`.")

    DEAD_LINK = ("dead-link", Group.LINKS, "error",
        "A link leads to no page or file of the site.",
        "Correct the link, or add the page or a redirect.")
    DEAD_ANCHOR = ("dead-anchor", Group.LINKS, "error",
        "A link's anchor is not on its target page.",
        "Correct the anchor, or give that id to an element of the page.")

    DIAGRAM_LOST_ON_NAVIGATION = ("diagram-lost-on-navigation", Group.NAVIGATE, "error",
        "A diagram is drawn when its page loads, but not after instant navigation.",
        "Let the theme draw it (`fence_code_format`), or draw it in `document$.subscribe(...)`, "
        "which runs after each navigation.")
    INSTANT_NAVIGATION_INERT = ("instant-navigation-inert", Group.NAVIGATE, "error",
        "`navigation.instant` is switched on, but a click reloads the whole page.",
        "Look for a script that handles clicks, or a sitemap.xml that lacks the pages.")
    SEARCH_BROKEN = ("search-broken", Group.NAVIGATE, "error",
        "The site's search finds nothing for the site's own words, or fails while it searches.",
        "Try the search in a browser. Check its settings, and the templates that you override.")

    ACCESSIBILITY = ("accessibility", Group.OPT_IN, "error",
        "axe-core found a violation of WCAG 2.2 AA.",
        "Follow axe's advice, which the finding quotes.")
    SIDEWAYS_SCROLL = ("sideways-scroll", Group.OPT_IN, "error",
        "An element makes the window scroll sideways.",
        "Let it shrink or wrap (max-width: 100%, min-width: 0, overflow-wrap: anywhere), or put "
        "it in a box with overflow-x: auto.")
    DIAGRAM_UNREADABLE = ("diagram-unreadable", Group.OPT_IN, "error",
        "In the dark palette, a label has too little contrast, or a diagram is not drawn.",
        "Where a style sets `fill`, set `color` too, or give Mermaid a dark theme.")

    EXPECTED_FAULT_ABSENT = ("expected-fault-absent", Group.TESTS, "error",
        "A page error or an error response that the test expects never happened.",
        "Wait for it before the test ends, or remove the expectation.")
    CHECK_DISCARDED = ("check-discarded", Group.TESTS, "error",
        "A test has a check that cannot fail, such as `is_visible()` on a line of its own.",
        "Use a matcher, as in expect(locator).to_be_visible(), and await it in async code.")
    FLAKY_TEST = ("flaky-test", Group.TESTS, "error",
        "A test passed only on a retry.",
        "Fix what made its first attempt fail, or accept it as a known finding.")
    NEVER_HAPPENED = ("never-happened", Group.TESTS, "error",
        "`eventually` timed out before the value met its condition.",
        "Fix what should change the value, or raise `timeout`.")
    REQUEST_NOT_RECORDED = ("request-not-recorded", Group.TESTS, "error",
        "A request for one of `replay.paths` is not in the test's recording.",
        "Fix the page, record the test again with --trivet-record, or extend `replay.ignore`.")
    WRITE_NOT_SENT = ("write-not-sent", Group.TESTS, "error",
        "The test's recording has a write that the page no longer sends.",
        "Fix the page, or record the test again with --trivet-record.")
    RECORDING_DRIFTED = ("recording-drifted", Group.TESTS, "error",
        "The back end's status, or the shape of its JSON, differs from the recording.",
        "Fix the back end, or record the test again with --trivet-record.")
    REPLAY_REFUSED = ("replay-refused", Group.TESTS, "error",
        "A request for one of `replay.paths` is a stream, or a write that is not allowed, or got "
        "no response from the back end.",
        "Respond to a stream with the test's own `page.route` or `page.route_web_socket`, or "
        "leave its path out of `replay.paths`.")
    WORKFLOW_TIMEOUT = ("workflow-timeout", Group.TESTS, "error",
        "The CI run that a test waited for did not start, or was not completed, in time.",
        "Check the workflow's triggers and that a runner is free, or raise `timeout`.")
    WORKFLOW_CONCLUSION = ("workflow-conclusion", Group.TESTS, "error",
        "A CI run was completed with another conclusion than the test expected.",
        "Fix what its log shows, or pass the `conclusion` that you expect.")
    WORKFLOW_UNEXPECTED = ("workflow-unexpected", Group.TESTS, "error",
        "A CI run started where the test expected none, or several matched where it expected one.",
        "Fix the workflow's triggers, or narrow the search with `workflow`, `event` or `after`.")

    PAGE_BLANK = ("page-blank", Group.CHECKS, "error",
        "The page or element shows nothing, so every check would pass.",
        "Open a page and wait for its content with expect() before you check it.")
    TEXT_CLIPPED = ("text-clipped", Group.CHECKS, "error",
        "A box or the edge of the window cuts text off.",
        "Let the box grow or the text wrap, or make the cut deliberate with overflow: auto, "
        "text-overflow: ellipsis or line-clamp.")
    CONTROL_COVERED = ("control-covered", Group.CHECKS, "error",
        "Another element receives the clicks that are meant for a control.",
        "Move one of them. If the covering element is decoration, give it pointer-events: none.")
    KEYBOARD_UNREACHABLE = ("keyboard-unreachable", Group.CHECKS, "error",
        "Tab never reaches a control that the mouse can use.",
        'Use a <button> or an <a href>, or add tabindex="0" and handle Enter.')
    KEYBOARD_TRAP = ("keyboard-trap", Group.CHECKS, "error",
        "Tab cannot move the focus out of a group of elements, even after Escape.",
        "Let Tab move on. Only a modal dialog that can be closed may hold the focus.")
    FOCUS_INVISIBLE = ("focus-invisible", Group.CHECKS, "error",
        "A visitor cannot see which element has the focus.",
        "Give it a :focus-visible style, such as an outline, or keep the browser's own.")
    TAB_ORDER = ("tab-order", Group.CHECKS, "error",
        "The Tab stops differ from the list that `assert_tab_order` was given.",
        "Reorder the markup and avoid a positive tabindex, or correct the list.")
    ACCEPTANCE_UNUSED = ("acceptance-unused", Group.CHECKS, "error",
        "An `Accepted` entry matches no violation.",
        "Remove the entry, or correct its rule or element.")

    FORM_ABSENT = ("form-absent", Group.FORMS, "error",
        "No form is shown.",
        "Open the page that has the form, correct the locator, or raise `timeout`.")
    FORM_AMBIGUOUS = ("form-ambiguous", Group.FORMS, "error",
        "Several forms, fields or submit buttons match.",
        'Pass a locator for the one that you mean, such as page.get_by_role("form", name="…").')
    FORM_FIELD_ABSENT = ("form-field-absent", Group.FORMS, "error",
        "No field has the label.",
        "Correct the label in the test, or give the field one.")
    FORM_FIELD_HIDDEN = ("form-field-hidden", Group.FORMS, "error",
        "The field is not visible, or it is a hidden input that has another value.",
        "First do what reveals the field, or leave the field out.")
    FORM_FIELD_DISABLED = ("form-field-disabled", Group.FORMS, "error",
        "The field is disabled.",
        "First do what enables the field, or leave the field out.")
    FORM_FIELD_READ_ONLY = ("form-field-read-only", Group.FORMS, "error",
        "The field is read-only.",
        "Leave the field out, or make it editable.")
    FORM_OPTION_NOT_OFFERED = ("form-option-not-offered", Group.FORMS, "error",
        "The option does not exist or is disabled.",
        "Choose an option that a visitor can choose.")
    FORM_CONSTRAINT = ("form-constraint", Group.FORMS, "error",
        "The value breaks `required`, `min`, `max`, `step`, `pattern`, a length or the type.",
        "Give a value that a visitor could enter and submit.")
    FORM_BUTTON = ("form-button", Group.FORMS, "error",
        "The button does not exist or is disabled.",
        "Name an enabled button with button=, or first do what enables it.")

    SCREENSHOT_DIFFERS = ("screenshot-differs", Group.SCREENSHOTS, "error",
        "A screenshot differs from its baseline.",
        "If this is intended, run pytest with --trivet-update-screenshots and commit the images.")
    SCREENSHOT_MISSING = ("screenshot-missing", Group.SCREENSHOTS, "error",
        "A screenshot has no baseline.",
        "Run pytest with --trivet-update-screenshots, look at the images and commit them.")
    SCREENSHOT_OTHER_BUILD = ("screenshot-other-build", Group.SCREENSHOTS, "error",
        "A screenshot has baselines only for other platforms or browser builds.",
        "Use that build, run pytest with --trivet-update-screenshots, or set "
        "screenshots.leave_out_new_builds = true in the suite's settings.")
    SCREENSHOT_UNREADABLE = ("screenshot-unreadable", Group.SCREENSHOTS, "error",
        "A baseline is not a valid PNG image.",
        "If it is kept in Git LFS, fetch it. If not, run pytest with --trivet-update-screenshots.")
    SCREENSHOT_UNSTABLE = ("screenshot-unstable", Group.SCREENSHOTS, "error",
        "No two screenshots in a row were the same.",
        "Wait until the page stops changing, or mask what keeps changing.")
    SCREENSHOT_NAME_TAKEN = ("screenshot-name-taken", Group.SCREENSHOTS, "error",
        "In one update, two different screenshots had the same name.",
        "Give each screenshot a name of its own, or no name.")

    STORY_SYNTAX = ("story-syntax", Group.STORIES, "error",
        "A `.feature` file is not valid Gherkin in UTF-8, or has a mistyped keyword.",
        "Correct the file at this line.")
    STORY_STRUCTURE = ("story-structure", Group.STORIES, "error",
        "A Scenario is outside a Rule, or a Feature, Rule or Scenario is empty.",
        "Put each Scenario under the Rule that it illustrates.")
    STORY_DESCRIPTION = ("story-description", Group.STORIES, "error",
        "A Feature or Rule has no description.",
        "Say what it is for, on the lines below its name.")
    STORY_ID = ("story-id", Group.STORIES, "error",
        "An id is missing, malformed, misplaced or used twice.",
        "Give each Feature, Rule and case one id of its own, in the form @case:pay.by-card.")
    STORY_TAG = ("story-tag", Group.STORIES, "error",
        "A tag is not registered, is repeated, or is required and missing.",
        "Correct the tag, or register it under [tool.trivet.stories.tags].")
    STORY_EXAMPLES = ("story-examples", Group.STORIES, "error",
        "An Outline lacks rows or a `case_id` column, or has a repeated or unused column.",
        "Give each row its id in a column named case_id.")
    STORY_CAPTURE = ("story-capture", Group.STORIES, "error",
        "A capture names a case that does not exist.",
        "Correct the capture's `case`, or remove the capture.")
    STEP_DEFINITION = ("step-definition", Group.STORIES, "error",
        "A step definition does not fit its expression or the step that uses it.",
        "Correct the expression or the function's parameters.")
    STEP_UNUSED = ("step-unused", Group.STORIES, "error",
        "No step of any story uses a step definition.",
        "Use it in a story, or remove it.")
    # fmt: on
