import json

import pytest

from roclab.tables.formats.clinical.fhir import read_fhir_files
from tests.tables.reading import LIMITS, labels, refusal, scale_of, set_aside, shown, table_of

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
    fault, rows, _ = refusal(shown, table_of(bundle(version(1, 5), second)), CRP)
    assert (fault, rows[0]) == ("invalid_fhir", 1)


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
        {"implicitRules": "urn:rules"},
        {"meta": {"tag": [{"code": "SUBSETTED"}]}},
        {**quantity(1), "dataAbsentReason": code("error")},
        {"valueRange": {"low": {"value": 1, "code": "g"}, "high": {"value": 2, "code": "kg"}}},
        quantity(1, comparator="~"),
        quantity("1"),
        quantity(True),
        {"component": [1]},
        {"modifierExtension": [{"url": "urn:negated", "valueBoolean": True}]},
    ],
)
def test_an_invalid_observation_is_refused_by_its_entry(elements):
    data = bundle(observation(**quantity(1)), observation(**elements))
    assert refusal(shown, table_of(data), CRP)[:2] == ("invalid_fhir", [2])


def sheet_of(*files):
    """A sheet from files, each a list of resources."""
    named = [(f"{at}.ndjson", enumerate(resources, 1)) for at, resources in enumerate(files)]
    return read_fhir_files(named, LIMITS, "")


def columns(sheet, *names):
    return list(zip(*(sheet.fetch(sheet.names.index(name)) for name in names), strict=True))


def counts(sheet):
    return {entry.reason: entry.count for entry in sheet.set_aside}


def to(reference):
    return {"reference": reference}


def patient(name, *numbers, **elements):
    identifiers = [dict(zip(("system", "value"), x.split("|"), strict=True)) for x in numbers]
    return {"resourceType": "Patient", "id": name, "identifier": identifiers, **elements}


def page(*names, total=None, **links):
    found = bundle(*(observation(name, id=name, **quantity(1)) for name in names))
    link = [{"relation": relation, "url": url} for relation, url in links.items()]
    return {**found, "type": "searchset", "link": link, "total": total}


FIRST, SECOND = page("a", total=2, self="1", next="2"), page("b", self="2", previous="1")
INCLUDED = {"resource": observation("x"), "search": {"mode": "include"}}


@pytest.mark.parametrize(
    "files",
    [
        [page("a", next="2")],
        [page("a", total=2)],
        [SECOND],
        [FIRST, FIRST],
        [page("a", total=3, self="1", next="2"), SECOND],
        [page("a", self="1", next="2"), page("c", self="3", previous="2")],
        [page("a", total=2), page("b", "c", total=2)],
        [{**page(total=2), "entry": [{"resource": observation()}, INCLUDED]}],
        [page("a"), {"resourceType": "OperationOutcome", "issue": [{"code": "too-costly"}]}],
        [bundle(observation(), {"response": {"status": "500 Internal Server Error"}})],
    ],
)
def test_a_search_that_is_not_all_there_is_refused(files):
    assert refusal(sheet_of, *([one] for one in files))[0] == "incomplete_file"


@pytest.mark.parametrize(
    "pages",
    [
        [SECOND, FIRST],
        [page("a", self="1", next="2"), SECOND],
        [FIRST, page("b", total=2, self="spelt otherwise")],
        [page("a", "b", total=2, self="1")],
    ],
)
def test_all_the_pages_of_a_search_are_one_table(pages):
    assert sorted(columns(sheet_of(*([one] for one in pages)), "subject")) == [("a",), ("b",)]


@pytest.mark.parametrize(
    "reference",
    [
        "Patient?identifier=urn%3Amrn%7C007",
        "https://a.example/Patient?active=true&identifier=007",
        "Patient?_id=p1",
        "Patient%2Fp1",
        "#inner",
    ],
)
def test_references_are_decoded_and_lead_into_other_files(reference):
    inner = [patient("inner", "urn:mrn|007")]
    result = observation(subject=to(reference), contained=inner, **quantity(4))
    sheet = sheet_of([result], [patient("p1", "urn:mrn|007")])
    assert columns(sheet, "subject", "identifier", "file") == [("p1", "007", "0.ndjson")]


def test_an_identifier_is_its_system_and_its_value():
    patients = [patient("a", "urn:north|7"), patient("b", "urn:south|7"), patient("c", "urn:x|8")]
    by_number = observation(subject={"identifier": {"system": "urn:x", "value": "a"}})
    sheet = sheet_of(patients, [*map(observation, "ac"), by_number])
    assert columns(sheet, "subject", "identifier") == [
        ("a^", "7^urn:north"),
        ("c", "8"),
        ("a^urn:x", "a"),
    ]


def test_a_record_number_that_two_patients_have_is_refused_where_it_is_used():
    patients = patient("a", "urn:ssn|999"), patient("b", "urn:ssn|999")
    by_number = observation(subject=to("Patient?identifier=urn:ssn|999"), code=code("x"))
    table = table_of(bundle(*patients, observation("a", **quantity(1)), by_number))
    assert 1 in shown(table, CRP)
    assert refusal(shown, table, "x")[:2] == ("invalid_fhir", [4])


@pytest.mark.parametrize(
    ("own", "other", "kind", "subject"),
    [
        ("old", "new", "replaced-by", ("new", "2")),
        ("old", "new", "refer", ("new", "2")),
        ("new", "old", "replaces", ("new", "2")),
        ("old", "new", "seealso", ("old", "1")),
    ],
)
def test_merged_patients_are_one(own, other, kind, subject):
    patients = {"old": patient("old", "urn:mrn|1"), "new": patient("new", "urn:mrn|2")}
    patients[own]["link"] = [{"type": kind, "other": to(f"Patient/{other}")}]
    sheet = sheet_of([observation("old")], patients.values())
    assert columns(sheet, "subject", "identifier") == [subject]


def test_two_patients_with_one_id_are_refused_unless_they_are_versions():
    def table(*versions):
        patients = (patient("p1", f"urn:{x}|{x}", meta={"versionId": y}) for x, y in versions)
        return table_of(bundle(observation(**quantity(1)), *patients))

    assert refusal(shown, table(("a", "1"), ("b", "1")), CRP)[:2] == ("invalid_fhir", [1])
    assert labels(table(("a", "10"), ("b", "9")), "identifier") == ["a"]


def test_results_are_joined_by_their_encounter():
    encounter = {"fullUrl": "urn:uuid:77", "resource": {"resourceType": "Encounter", "id": "e2"}}
    data = bundle(
        observation(encounter=to("Encounter/e1"), **quantity(1)),
        observation(encounter=to("urn:uuid:77"), **quantity(2)),
        encounter,
    )
    outcomes = {"data": {"encounter": ["e2", "e1"], "y": [1, 0]}}
    table = table_of(data, long={"subject": "encounter", "outcomes": outcomes})
    assert (shown(table, CRP), labels(table)) == ([1, 2], [0, 1])


@pytest.mark.parametrize(
    ("elements", "reason"),
    [
        ({"focus": [to("Patient/fetus")]}, "not_about_the_subject"),
        ({"focus": [{"display": "Donor"}]}, "not_about_the_subject"),
        ({"focus": [to("Patient/p1"), to("BodyStructure/tumour")]}, None),
        ({"meta": {"security": [{"code": "HTEST"}]}}, "not_production"),
    ],
)
def test_results_of_someone_else_and_test_data_are_counted_out(elements, reason):
    sheet = sheet_of([observation("p2"), observation(**elements)])
    assert (len(sheet.rows), counts(sheet)) == ((1, {reason: 1}) if reason else (2, {}))


TAKEN, LATER = "2024-03-01T08:00:00Z", "2024-03-09T08:00:00Z"
SPECIMEN = {"resourceType": "Specimen", "id": "s", "collection": {"collectedDateTime": TAKEN}}


@pytest.mark.parametrize(
    "elements",
    [
        {"effectiveInstant": TAKEN},
        {"effectivePeriod": {"end": TAKEN}},
        {"effectivePeriod": {"start": TAKEN, "end": LATER}},
        {"effectiveTiming": {"event": [TAKEN]}},
        {"specimen": to("Specimen/s")},
        {"specimen": to("#s"), "contained": [SPECIMEN]},
        {"issued": TAKEN},
    ],
)
def test_the_time_is_when_the_specimen_was_taken(elements):
    sheet = sheet_of([observation(**{"issued": LATER, **elements})], [SPECIMEN])
    assert columns(sheet, "time") == [(TAKEN,)]


def test_a_time_of_reporting_is_not_compared_with_a_time_of_taking():
    data = bundle(
        observation(issued=LATER, **quantity(1)),
        observation(effectiveDateTime=TAKEN, **quantity(2)),
    )
    assert refusal(shown, table_of(data, long={"repeats": "first"}), CRP)[1] == [1]


def group(kind, member, status="final", **elements):
    key = "result" if kind == "DiagnosticReport" else "hasMember"
    shared = {"effectiveDateTime": TAKEN, "encounter": to("Encounter/e1"), key: [to(member)]}
    return observation(resourceType=kind, status=status, code=code("panel"), **shared, **elements)


MEMBER = observation(id="m", subject=None, **quantity(4))


@pytest.mark.parametrize("kind", ["DiagnosticReport", "Observation"])
@pytest.mark.parametrize("place", ["#m", "Observation/m", "urn:uuid:1"])
def test_members_share_the_patient_time_and_withdrawal_of_their_group(kind, place):
    def rows(status):
        if place == "#m":
            sheet = sheet_of([group(kind, place, status, contained=[MEMBER])])
        else:
            listed = bundle({"fullUrl": "urn:uuid:1", "resource": MEMBER})
            sheet = sheet_of([listed], [group(kind, place, status)])
        return [row for row in columns(sheet, "value", "subject", "encounter", "time") if row[0]]

    assert rows("final") == [(4, "p1", "e1", TAKEN)]
    assert {row[0] for row in rows("cancelled")} == {"no result: canceled"}
    assert rows("entered-in-error") == []


def test_a_result_stands_while_one_of_its_reports_does():
    reports = [group("DiagnosticReport", "Observation/m", x) for x in ("entered-in-error", "final")]
    assert columns(sheet_of([MEMBER], reports), "value") == [(4,)]


def test_a_later_version_of_a_report_replaces_what_it_contained():
    def report(number):
        inner = [{**MEMBER, **quantity(number)}]
        return group(
            "DiagnosticReport", "#m", id="r", meta={"versionId": str(number)}, contained=inner
        )

    assert columns(sheet_of([report(2)], [report(1)]), "value") == [(2,)]


@pytest.mark.parametrize(
    ("status", "rows"), [("unsatisfactory", [("no result: rejected",)]), ("entered-in-error", [])]
)
def test_a_result_falls_with_its_specimen(status, rows):
    result = observation(specimen=to("Specimen/s"), **quantity(4))
    assert columns(sheet_of([result], [{**SPECIMEN, "status": status}]), "value") == rows


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"meta": {"lastUpdated": TAKEN}}, {"status": "corrected"}),
        ({"issued": TAKEN}, {"issued": LATER}),
        ({"meta": {"versionId": "1", "lastUpdated": TAKEN}}, {"meta": {"versionId": "2"}}),
    ],
)
@pytest.mark.parametrize("direction", [1, -1], ids=["in order", "reversed"])
def test_a_correction_in_one_file_supersedes_a_result_in_another(old, new, direction):
    files = [observation(id="o", **old, **quantity(5))], [observation(id="o", **new, **quantity(7))]
    sheet = sheet_of(*files[::direction])
    assert (columns(sheet, "value"), counts(sheet)) == ([(7,)], {"superseded": 1})


def test_a_correction_under_a_new_id_is_refused_unless_the_old_one_is_withdrawn():
    old = observation(id="1", effectiveDateTime=TAKEN, **quantity(5))
    new = {**old, "id": "2", "status": "corrected", **quantity(7)}
    table = table_of(bundle(old, new), long={"repeats": "lowest"})
    assert refusal(shown, table, CRP)[:2] == ("invalid_fhir", [2])
    assert shown(table_of(bundle({**old, "status": "entered-in-error"}, new)), CRP) == [7]


@pytest.mark.parametrize("kind", ["observation", "OBSERVATION", "Observation ", None])
def test_a_misspelt_resource_type_is_not_skipped(kind):
    data = bundle(observation(), {"resource": observation(resourceType=kind)})
    assert refusal(table_of, data)[:2] == ("invalid_fhir", [2])


def test_a_range_keeps_its_unit():
    below = observation("p2", valueRange={"high": {"value": 5, "code": "mg/dL"}})
    table = table_of(bundle(observation(**quantity(80)), below))
    assert shown(table, CRP, unit="mg/L", conversions={"mg/dL": 10}) == [80, "<=50"]


def test_a_coded_result_is_found_by_its_code():
    values = [code("10828004", display=wording) for wording in ("Positive", "POS", "Positive")]
    data = bundle(*(observation(str(at), valueCodeableConcept=x) for at, x in enumerate(values)))
    found = table_of(data).labels(CRP, pointer="")
    assert (found.names, found.find("10828004")) == (("Positive",), 0)


@pytest.mark.parametrize(
    ("elements", "reason"),
    [
        ({"code": code("x"), "status": "done"}, "unreadable"),
        ({"code": code("x"), "modifierExtension": [{"url": "urn:negated"}]}, "unreadable"),
        ({"code": code("x"), "component": [{"code": code("y"), **quantity("1")}]}, "unreadable"),
        ({"code": {}}, "no_test"),
        ({"status": "entered-in-error", **quantity("1")}, "retracted"),
        ({"code": {"coding": [{"display": "Local test"}]}, **quantity(2)}, None),
    ],
)
def test_an_odd_observation_that_the_study_does_not_use_is_counted(elements, reason):
    table = table_of(bundle(observation(**quantity(1)), observation(**elements)))
    assert (shown(table, CRP), set_aside(table)) == ([1], {(reason, None): 1} if reason else {})
