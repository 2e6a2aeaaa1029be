import io

from PIL import Image

from trivet.report.html.page import picture_of, render
from trivet.report.model import Counts, DiagramImage, Shard, StandIn, scan_result


def test_a_clean_shard_passes_and_says_what_it_was():
    result = scan_result(checked=[f"/{number}/" for number in range(1200)])
    result.diagrams = Counts(found=7, rendered=7)
    result.mermaid = (StandIn(requested="mermaid@11", version="11.4.0"),)
    result.shard = Shard(index=1, count=3)
    html = "".join(render(result))
    for text in ("<title>Passed", "1,200", "7 of 7", "11.4.0 stood in for mermaid@11", "1 of 3"):
        assert text in html


def test_the_gallery_trims_a_diagrams_margins_to_ten_pixels():
    container, file = Image.new("RGB", (700, 100), "ivory"), io.BytesIO()
    container.paste("navy", (10, 20, 110, 60))
    container.save(file, "PNG")
    diagram = DiagramImage(page="/a/", position=2, labels=(), png=file.getvalue())
    picture = picture_of(diagram)
    assert Image.open(io.BytesIO(picture.png)).size == (120, 60)
