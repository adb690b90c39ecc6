"""Quick analyses and study planning: answered at once, with nothing stored."""

from flask import Response

from roclab.analysis.cohort.case_list import cases_csv
from roclab.analysis.figures import analyse
from roclab.analysis.planning import Plan, PlanSpec, plan
from roclab.analysis.prepare import select_cases
from roclab.analysis.results import StudyResult
from roclab.analysis.spec import Spec
from roclab.garbage import collection_paused
from roclab.schemas.derive import load
from roclab_service.http.answers import answer
from roclab_service.http.bodies import read_payload
from roclab_service.http.context import current
from roclab_service.http.openapi import operation, resource
from roclab_service.routes import examples
from roclab_service.routes.studies import posted_tables, quick_study

blueprint = resource("analyses", "/v1", __doc__)


@blueprint.post("/analyses")
@operation(body=Spec, upload=True, example=examples.STUDY, answers={200: StudyResult})
def create_analysis() -> Response:
    """Analyse a study now

    Gives each curve with its AUC and cutoffs. A spec with `bootstrap` or `compare` is refused
    with the code `needs_job`: send it to `/v1/jobs`.
    """
    with collection_paused():  # until most of the objects have gone again
        return answer(analyse(quick_study()))


@blueprint.post("/analyses/cases.csv")
@operation(body=Spec, upload=True, example=examples.STUDY, answers={200: "text/csv"})
def list_cases() -> Response:
    """List a study's cases

    Gives a row for each subject, or for each row of a table without subjects: where it came from,
    and the values and class that an analysis would use, or why it would be left out. Nothing is
    computed or stored, so the spec may be that of a job.
    """
    samples = select_cases(*posted_tables(), current().limits)
    headers = {"Content-Disposition": 'attachment; filename="cases.csv"'}
    return Response(cases_csv(samples), headers=headers, mimetype="text/csv")


@blueprint.post("/sample-size")
@operation(body=PlanSpec, example=examples.PLAN, answers={200: Plan})
def plan_sample_size() -> Response:
    """Plan a study's size

    How many cases a study needs, for a precision or a power.
    """
    return answer(plan(load(PlanSpec, read_payload().body)))
