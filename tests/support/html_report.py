"""Reports to render, with the same text in every place that takes text."""

import io

from PIL import Image

from trivet.report.html.model import Comparison, Excerpt, Outcome, Problem, Report, Screenshot


def png(colour, size=(320, 200)):
    file = io.BytesIO()
    Image.new("RGB", size, colour).save(file, "PNG")
    return file.getvalue()


def report_saying(text, shows=""):
    """Each use of `text` follows the name of its place, such as `hint:`."""

    def picture(place, colour):
        return Screenshot(caption=f"{place}:{text}", png=png(colour), shows=shows)

    comparison = Comparison(
        expected=picture("expected", "blue"),
        actual=picture("actual", "red"),
        difference=picture("difference", "black"),
    )
    failure = Problem(
        **{place: f"{place}:{text}" for place in ("label", "title", "message", "hint", "command")},
        excerpt=Excerpt(file=f"file:{text}", line=8, lines={7: f"near:{text}", 8: f"line:{text}"}),
        pages=[f"page:{text}", *(f"/more/{number}/" for number in range(6))],
        pictures=[picture("picture", "green")],
        comparisons=[comparison],
        blocked=[f"blocked:{text}"],
        traces=["test-results/a test/trace.zip"],
        details=[(f"heading:{text}", f"detail:{text}")],
    )
    return Report(
        subject=f"subject:{text}",
        passed=False,
        counts={"Tests": "2"},
        problems=[Problem(severity="warning", label="external-request", title="A font"), failure],
        notices=[f"notice:{text}"],
        gallery=[picture("diagram", "white")],
        tests=[
            Outcome(name=f"test:{text}", verdict="failed", seconds=1.5),
            Outcome(name="test_fine", verdict="passed", seconds=0.25),
        ],
    )


PLACES = (
    *("subject", "label", "title", "message", "hint", "command", "file", "near", "line", "page"),
    *("picture", "difference", "blocked", "heading", "detail", "notice", "diagram", "test"),
)
