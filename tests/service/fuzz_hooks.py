"""For schemathesis: random tables never pass, so quick analyses get options on a good one."""

from dataclasses import fields

import schemathesis

from roclab.analysis.spec import Sample
from roclab_service.routes.examples import JOB

NOT_OPTIONS = {field.name for field in fields(Sample)} | {"samples", "bootstrap", "compare"}


@schemathesis.hook
def map_case(context, case):
    quick = (case.path, case.media_type) == ("/v1/analyses", "application/json")
    if quick and isinstance(case.body, dict):
        options = {key: value for key, value in case.body.items() if key not in NOT_OPTIONS}
        case.body = options | {key: JOB[key] for key in ("data", "outcome", "markers")}
    return case
