import json

import pytest

from tests.tables.reading import labels, refusal, scale_of, set_aside, shown, table_of

LOINC = "http://loinc.org"
CRP = "1988-5"


def code(value, system=LOINC, **more):
    return {"coding": [{"system": system, "code": value, **more}]}


def quantity(value, **more):
    return {"valueQuantity": {"value": value, "unit": "mg per litre", "code": "mg/L", **more}}


def observation(patient="p1", **elements):
    return {
        "resourceType": "Observation",
        "status": "final",
        "code": code(CRP),
        "subject": {"reference": f"Patient/{patient}"},
        **elements,
    }


def bundle(*resources):
    entries = [one if "resourceType" not in one else {"resource": one} for one in resources]
    return {"resourceType": "Bundle", "type": "collection", "entry": entries}


def ndjson(*resources):
    return "".join(json.dumps(resource) + "\n" for resource in resources)


@pytest.mark.parametrize(
    "pack",
    [
        bundle,
        ndjson,
        lambda *some: json.dumps(bundle(bundle(*some)), indent=2),
        lambda *some: [*some],
    ],
)
def test_observations_are_read_from_any_container(pack):
    table = table_of(
        pack(observation("p2", **quantity(0.6, comparator="<")), observation(**quantity(12.5)))
    )
    assert shown(table, CRP) == shown(table, f"{LOINC}|{CRP}") == [12.5, "<0.6"]
    assert scale_of(table, CRP).unit == "mg/L"


def test_components_are_tests_with_their_own_comparators():
    components = [
        {"code": code("48643-1"), **quantity(60, comparator=">")},
        {"code": code("48642-3"), **quantity(60)},
    ]
    table = table_of(observation(code=code("33914-3"), component=components))
    assert (shown(table, "48643-1"), shown(table, "48642-3")) == ([">60"], [60])


@pytest.mark.parametrize(
    ("elements", "value"),
    [
        ({"valueString": "<0.6"}, "<0.6"),
        ({"valueInteger": 3}, 3),
        ({"valueRange": {"low": {"value": 90}}}, ">=90"),
        ({**quantity(5), "interpretation": [code("<")]}, "<5"),
        ({"dataAbsentReason": code("not-performed")}, "not_performed"),
        (
            {"dataAbsentReason": code("1", "http://snomed.info/sct", display="Hemolyzed")},
            "hemolyzed",
        ),
        ({"dataAbsentReason": code("125154007", "http://snomed.info/sct")}, "125154007"),
        ({"valueQuantity": {"unit": "mg/L"}}, "missing"),
        ({**quantity(5), "status": "preliminary"}, "preliminary"),
        ({**quantity(5), "status": "cancelled"}, "canceled"),
        ({**quantity(5), "status": "unknown"}, "status_unknown"),
        ({**quantity(5), "status": "corrected"}, 5),
        ({"status": "registered"}, "pending"),
    ],
)
def test_values_absences_and_statuses(elements, value):
    assert shown(table_of(observation(**elements)), CRP) == [value]


def test_titres_and_coded_results_are_levels_and_labels():
    titre = {"numerator": {"value": 1}, "denominator": {"value": 40}}
    table = table_of(
        bundle(
            observation(valueRatio=titre),
            observation(code=code("c"), valueCodeableConcept=code("10828004", display="Positive")),
        )
    )
    assert shown(table, CRP, levels=["1:20", "1:40"]) == ["1:40"]
    assert labels(table, "c") == ["Positive"]


def version(number, value, status="final"):
    return observation(id="o1", meta={"versionId": str(number)}, status=status, **quantity(value))


def test_the_latest_version_stands_in_any_order():
    table = table_of(bundle(version(10, 7), version(9, 5), version(10, 7)))
    assert shown(table, CRP) == [7]
    assert set_aside(table) == {("duplicate", None): 1, ("superseded", None): 1}


@pytest.mark.parametrize(
    "ending",
    [version(2, 5, "entered-in-error"), {"request": {"method": "DELETE", "url": "Observation/o1"}}],
)
def test_a_result_entered_in_error_or_deleted_is_gone(ending):
    table = table_of(bundle(ending, version(1, 5), observation("p2", **quantity(3))))
    assert shown(table, CRP) == [3]
    assert set_aside(table) == {("retracted", None): 1}


@pytest.mark.parametrize(
    "metas",
    [
        [{}, {}],
        [{"lastUpdated": "2024-03-01T00:00:00Z"}, {"lastUpdated": "2024-03-02T00:00:00Z"}],
        [{"versionId": "1"}, {"versionId": "1", "lastUpdated": "2024-03-02T00:00:00Z"}],
    ],
)
def test_observations_that_only_share_an_id_both_stand(metas):
    first = observation(id="1", meta=metas[0], **quantity(4))
    second = observation(id="1", meta=metas[1], **quantity(5))
    table = table_of(bundle(first, {**second, "subject": {"reference": "Patient/p2"}}))
    assert (shown(table, CRP), set_aside(table)) == ([4, 5], {})
    table = table_of(bundle(first, {**second, "code": code("x")}))
    assert (shown(table, CRP), shown(table, "x")) == ([4], [5])


@pytest.mark.parametrize(
    "second",
    [
        observation("p2", id="o1", meta={"versionId": "2"}, **quantity(7)),
        observation("p2", id="o1", status="corrected", **quantity(7)),
        observation("p2", id="o1", status="entered-in-error"),
    ],
)
def test_a_revision_of_another_subjects_observation_is_refused(second):
    fault, rows, _ = refusal(table_of, bundle(version(1, 5), second))
    assert (fault, rows[-1]) == ("invalid_fhir", 2)


def served(server, resource):
    address = f"https://{server}.example/{resource['resourceType']}/{resource['id']}"
    return {"fullUrl": address, "resource": resource}


def test_a_server_can_move_an_observation_to_another_subject():
    moved = {**version(2, 7), "subject": {"reference": "Patient/p2"}}
    table = table_of(bundle(served("a", moved), served("a", version(1, 5))))
    assert (shown(table, CRP), labels(table, "subject")) == ([7], ["p2"])


def test_two_servers_may_use_the_same_ids():
    patient = {"resourceType": "Patient", "id": "p1"}
    data = bundle(
        *(served(server, {**patient, "identifier": [{"value": server}]}) for server in "ab"),
        served("a", version(1, 5)),
        served("b", version(2, 7)),
    )
    table = table_of(data)
    assert (shown(table, CRP), labels(table, "identifier")) == ([5, 7], ["a", "b"])


def test_observations_within_a_report_share_its_subject_time_and_withdrawal():
    def report(day, status="final"):
        inner = {"resourceType": "Observation", "id": "r", "status": "final", "code": code(CRP)}
        return {
            "resourceType": "DiagnosticReport",
            "status": status,
            "subject": {"reference": "Patient/p1"},
            "effectiveDateTime": f"2024-03-0{day}",
            "contained": [{**inner, **quantity(day)}],
        }

    data = bundle(report(3), report(2), report(1, "entered-in-error"))
    assert shown(table_of(data, long={"repeats": "first"}), CRP) == [2]


def test_repeats_are_ordered_by_their_effective_time():
    data = bundle(
        observation(effectiveDateTime="2024-03-01T09:30:00Z", **quantity(2)),
        observation(effectivePeriod={"start": "2024-03-01T10:00:00+02:00"}, **quantity(1)),
    )
    assert refusal(shown, table_of(data), CRP)[:2] == ("repeated_results", [2])
    assert shown(table_of(data, long={"repeats": "first"}), CRP) == [1]


@pytest.mark.parametrize(
    "subject",
    [
        {"reference": "urn:uuid:5d1e"},
        {"reference": "https://lab.example/fhir/Patient/p1/_history/2"},
        {"identifier": {"system": "urn:mrn", "value": "007"}},
        {"reference": "Patient?identifier=urn:mrn|007"},
    ],
)
def test_every_kind_of_reference_reaches_the_patient(subject):
    record = {"type": code("MR"), "system": "urn:mrn", "value": "007"}
    patient = {"resourceType": "Patient", "id": "p1", "identifier": [{"value": "x"}, record]}
    data = bundle(
        observation(subject=subject, **quantity(4)),
        {"fullUrl": "urn:uuid:5d1e", "resource": patient},
    )
    for column, name in (("subject", "p1"), ("subject", "Patient/p1"), ("identifier", "007")):
        layout = {"subject": column, "outcomes": {"data": {column: [name], "y": [1]}}}
        table = table_of(data, long=layout)
        assert (shown(table, CRP), labels(table)) == ([4], [1])


def test_a_test_is_found_by_any_of_its_codings():
    both = {"coding": code("CRP", "urn:local")["coding"] + code(CRP)["coding"]}
    table = table_of(
        bundle(observation(code=both, **quantity(1)), observation("p2", **quantity(2)))
    )
    assert (shown(table, CRP), shown(table, "CRP")) == ([1, 2], [1, "missing"])


def test_one_code_in_two_systems_is_two_tests():
    other = observation("p2", code=code(CRP, "urn:local"), **quantity(2))
    table = table_of(bundle(observation(**quantity(1)), other))
    assert refusal(shown, table, CRP)[0] == "ambiguous_test"
    assert shown(table, f"urn:local|{CRP}") == ["missing", 2]


@pytest.mark.parametrize(
    "elements",
    [
        {"status": "done"},
        {"status": None},
        {"code": {}},
        quantity(1, comparator="~"),
        quantity("1"),
        quantity(True),
        {"component": [1]},
        {"modifierExtension": [{"url": "urn:negated", "valueBoolean": True}]},
    ],
)
def test_an_invalid_observation_is_refused_by_its_entry(elements):
    data = bundle(observation(**quantity(1)), observation(**elements))
    assert refusal(table_of, data)[:2] == ("invalid_fhir", [2])
