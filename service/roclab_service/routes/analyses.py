"""Quick analyses and study planning: answered at once, with nothing stored."""

from flask import Response

from roclab.analysis.planning import Plan, PlanSpec, plan
from roclab.analysis.results import Result
from roclab.analysis.runner import analyse
from roclab.analysis.spec import Spec
from roclab.schemas.derive import load
from roclab_service.http.answers import answer
from roclab_service.http.bodies import read_payload
from roclab_service.http.openapi import operation, resource
from roclab_service.routes import examples
from roclab_service.routes.studies import quick_study

blueprint = resource("analyses", "/v1", __doc__)


@blueprint.post("/analyses")
@operation(body=Spec, upload=True, example=examples.STUDY, answers={200: Result})
def create_analysis() -> Response:
    """Analyse a study now

    Gives each curve with its AUC and cutoffs. A spec with `bootstrap` or `compare` is refused
    with the code `needs_job`: send it to `/v1/jobs`.
    """
    return answer(analyse(quick_study()))


@blueprint.post("/sample-size")
@operation(body=PlanSpec, example=examples.PLAN, answers={200: Plan})
def plan_sample_size() -> Response:
    """Plan a study's size

    How many cases a study needs, for a precision or a power.
    """
    return answer(plan(load(PlanSpec, read_payload().body)))
