import io

from PIL import Image

from trivet.docs.result import Counts, DiagramImage, ScanResult, Shard, StandIn
from trivet.report.html.from_scan import gallery_of, report_of_scan
from trivet.report.html.render import render


def test_a_clean_shard_passes_and_says_what_it_was():
    result = ScanResult(
        pages=1200,
        diagrams=Counts(found=7, rendered=7),
        mermaid=(StandIn(requested="mermaid@11", version="11.4.0"),),
        shard=Shard(index=1, count=3),
    )
    html = "".join(render(report_of_scan(result, "trivet docs")))
    for text in ("<title>Passed", "1,200", "7 of 7", "11.4.0 stood in for mermaid@11", "1 of 3"):
        assert text in html


def test_the_gallery_trims_a_diagrams_margins_to_ten_pixels():
    container, file = Image.new("RGB", (700, 100), "ivory"), io.BytesIO()
    container.paste("navy", (10, 20, 110, 60))
    container.save(file, "PNG")
    diagram = DiagramImage(page="/a/", position=2, labels=(), png=file.getvalue())
    (picture,) = gallery_of(ScanResult(gallery=(diagram,)))
    assert Image.open(io.BytesIO(picture.png)).size == (120, 60)
