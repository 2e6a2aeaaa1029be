"""Reports to render, with the same text in every place that takes text."""

import io

from PIL import Image

from trivet.report.html.model import (
    Comparison,
    Excerpt,
    Outcome,
    Problem,
    Report,
    Scenario,
    Screenshot,
    StoryStep,
)

PLACES = (
    *("subject", "code", "title", "message", "hint", "command", "file", "near", "line", "page"),
    *("picture", "difference", "blocked", "heading", "detail", "notice", "diagram", "test"),
    *("suite", "similar", "scenario", "column", "value", "step", "reason", "trace", "known"),
)


def png(colour, size=(320, 200)):
    file = io.BytesIO()
    Image.new("RGB", size, colour).save(file, "PNG")
    return file.getvalue()


def report_saying(text, shows=""):
    """Each use of `text` follows the name of its place, such as `hint:`."""

    def picture(place, colour):
        return Screenshot(caption=f"{place}:{text}", png=png(colour), shows=shows)

    problem = Problem(
        **{place: f"{place}:{text}" for place in ("cause", "code", "title", "message", "hint")},
        similar=[f"similar:{text}"],
        pages=[f"page:{text}", *(f"/more/{number}/" for number in range(6))],
    )
    failed = Outcome(
        name=f"test:{text}",
        verdict="failed",
        suite=f"suite:{text}",
        problems=[problem],
        scenario=Scenario(
            name=f"scenario:{text}",
            example={f"column:{text}": f"value:{text}"},
            steps=[
                StoryStep(text="Given a shop", status="passed"),
                StoryStep(text=f"step:{text}", status="failed"),
                StoryStep(text="Then it is paid", status="not run"),
            ],
        ),
        excerpt=Excerpt(file=f"file:{text}", line=8, lines={7: f"near:{text}", 8: f"line:{text}"}),
        pictures=[picture("picture", "green")],
        comparisons=[
            Comparison(
                expected=picture("expected", "blue"),
                actual=picture("actual", "red"),
                difference=picture("difference", "black"),
            )
        ],
        blocked=[f"blocked:{text}"],
        traces=[f"trace:{text}"],
        command=f"command:{text}",
        details=[(f"heading:{text}", f"detail:{text}")],
    )
    known = Problem(cause="old", severity="known", code="page-error", title=f"known:{text}")
    return Report(
        subject=f"subject:{text}",
        verdict="Failed",
        problems=[Problem(cause="font", severity="warning", code="external-request", title="Font")],
        notices=[f"notice:{text}"],
        gallery=[picture("diagram", "white")],
        tests=[
            Outcome(name="test_fine", verdict="passed", problems=[known]),
            Outcome(name="test_later", verdict="skipped", reason=f"reason:{text}"),
            failed,
        ],
    )


def large_report(tests):
    """Every hundredth test fails with one page error, and the last has a cause of its own."""
    shared = Problem(cause="cart", code="page-error", title="The page threw cart is undefined")
    picture = Screenshot(caption="/cart", png=png("teal", (1280, 720)))
    report = Report(subject="shop", verdict="Failed")
    for number in range(tests):
        suite, file = ("det", "det/test_cart.py") if number % 2 else ("live", "live/test_pay.py")
        test = Outcome(name=f"{file}::test_{number:04}", verdict="passed", suite=suite, file=file)
        if number % 100 == 0:
            test.verdict, test.problems, test.pictures = "failed", [shared], [picture]
        report.tests.append(test)
    report.tests[-1].verdict = "error"
    report.tests[-1].problems = [Problem(cause="db", title="RuntimeError: no database")]
    return report
