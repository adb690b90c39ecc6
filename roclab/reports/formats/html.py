"""The report as one HTML file, with no script and nothing to fetch."""

from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from roclab.analysis.results import StudyResult
from roclab.document.blocks import LONGEST_TEXT
from roclab.document.text import shortened, visible
from roclab.document.wording import ABSENT
from roclab.reports.compose import compose
from roclab.reports.drawing.svg import svg
from roclab.reports.formats.policy import POLICY, STYLE
from roclab.reports.plots.catalogue import available_plots, draw_plot

MOST_ROWS = 1_000


def _shown(value: object) -> object:
    return visible(shortened(value, LONGEST_TEXT)) if type(value) is str else value


TEMPLATE = Environment(
    loader=PackageLoader(__package__, ""), autoescape=True, finalize=_shown, trim_blocks=True
).get_template("report.html")


def html(result: StudyResult) -> bytes:
    return TEMPLATE.render(
        document=compose(result, MOST_ROWS, available_plots(result)),
        plot=lambda kind: Markup(svg(draw_plot(result, kind, visible))),
        policy=POLICY,
        style=Markup(STYLE),
        absent=ABSENT,
    ).encode()
