"""Each study of models as a page."""

from tocsin.reports.pages.parts import Page
from tocsin.reports.studies.compare import compare_page
from tocsin.reports.studies.composer import composer_page
from tocsin.reports.studies.insight import insight_page
from tocsin.reports.studies.robustness import robustness_page
from tocsin.reports.studies.stratum import stratum_page
from tocsin.studies.results import Study

_PAGES = {
    "compare": compare_page,
    "composer": composer_page,
    "insight": insight_page,
    "robustness": robustness_page,
    "stratum": stratum_page,
}


def study_page(study: Study) -> Page:
    """Its first section has the findings."""
    return _PAGES[study.name](study)
