"""Reports to render, with the same text in every place that takes text."""

import io

from PIL import Image

from trivet.findings import Finding
from trivet.report.model import (
    Case,
    Comparison,
    DiagramImage,
    Excerpt,
    Result,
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

    finding = Finding(
        **{place: f"{place}:{text}" for place in ("cause", "code", "hint")},
        message=f"title:{text}\nmessage:{text}",
        similar=[f"similar:{text}"],
        pages=[f"page:{text}", *(f"/more/{number}/" for number in range(6))],
    )
    failed = Case(
        name=f"test:{text}",
        verdict="failed",
        suite=f"suite:{text}",
        findings=[finding],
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
    known = Finding(cause="old", severity="known", code="page-error", message=f"known:{text}")
    return Result(
        subject=f"subject:{text}",
        verdict="Failed",
        findings=[
            Finding(cause="font", severity="warning", code="external-request", message="Font")
        ],
        notices=[f"notice:{text}"],
        gallery=[
            DiagramImage(
                page=f"diagram:{text}", position=1, labels=[shows], png=png("white", (300, 180))
            )
        ],
        cases=[
            Case(name="test_fine", verdict="passed", findings=[known]),
            Case(name="test_later", verdict="skipped", reason=f"reason:{text}"),
            failed,
        ],
    )


def large_report(tests):
    """Every hundredth test fails with one page error, and the last has a cause of its own."""
    shared = Finding(cause="cart", code="page-error", message="The page threw cart is undefined")
    picture = Screenshot(caption="/cart", png=png("teal", (1280, 720)))
    report = Result(subject="shop", verdict="Failed")
    for number in range(tests):
        suite, file = ("det", "det/test_cart.py") if number % 2 else ("live", "live/test_pay.py")
        test = Case(name=f"{file}::test_{number:04}", verdict="passed", suite=suite, file=file)
        if number % 100 == 0:
            test.verdict, test.findings, test.pictures = "failed", [shared], [picture]
        report.cases.append(test)
    report.cases[-1].verdict = "error"
    report.cases[-1].findings = [Finding(cause="db", code="", message="RuntimeError: no database")]
    return report
