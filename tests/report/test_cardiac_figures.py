import numpy as np
import pytest
from matplotlib.figure import Figure

from clinrecon.measures.cardiac.locate import locate
from clinrecon.measures.cardiac.segments import SEGMENTS
from clinrecon.measures.cardiac.uptake import sample_uptake
from clinrecon.measures.cardiac.views import standard_views
from clinrecon.report.cardiac.figures import Perfusion, case_figure
from clinrecon.report.cardiac.panels import draw_polar
from clinrecon.report.figures.style import drawing
from tests.measures.cardiac.hearts import Heart


@pytest.mark.parametrize(("segment", "degrees"), [(1, 90), (2, 150), (4, 270), (12, 30), (14, 180)])
def test_the_polar_map_is_drawn_as_the_aha_lays_it_out(segment, degrees):
    axes = Figure().subplots()
    draw_polar(axes, 100.0 * np.not_equal(SEGMENTS, segment), labels=[str(n) for n in range(1, 18)])
    pixels = axes.images[0].get_array()
    row, column = np.argwhere(pixels[..., 0] < 0.1).mean(axis=0) - (len(pixels) - 1) / 2
    for x, y in ((column, -row), axes.texts[segment - 1].get_position()):
        assert np.degrees(np.arctan2(y, x)) % 360 == pytest.approx(degrees, abs=1)


def test_the_case_figure_is_labelled_in_plain_text():
    image = Heart().image()
    ventricle = locate(image)
    perfusion = Perfusion(standard_views(image, ventricle), sample_uptake(image, ventricle))
    svg = drawing(case_figure)(perfusion, "$a_{$ <b>")
    assert f"$a_{{$ &lt;b&gt;: MBP {perfusion.uptake.mbp:.2f}" in svg
