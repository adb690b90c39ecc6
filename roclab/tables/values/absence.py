"""Spellings of a missing result, such as NA or QNS, and the reason that each gives."""

import re
from collections.abc import Iterable

from roclab.tables.spelling import Label, label_key, plain

MISSING = "missing"
DECLARED = "declared_missing"
NO_RESULT = "no result"  # followed by ": reason", as the FHIR and HL7 readers write it

# "None", "-" and "unknown" are real labels, so only these stand for a missing one.
EMPTY_LABELS = ("", "na", "n/a", "<na>", "nan", "null", "\\n", ".", "#n/a")

# Left out on purpose, since each may be a result: "ND" (not done, or not detected), "NR" (not
# reported, or non-reactive) and "nil".
_SPELLINGS = {
    MISSING: "|na|nan|null|none|missing|not available|not applicable|unknown|unk|ka",
    "qns": "qns|quantity not sufficient|quantity insufficient|insufficient|insuff|short"
    "|zu wenig material",
    "hemolyzed": "hemolyzed|hemolysed|haemolysed|haemolyzed|hemolysis|haemolysis|hemolytic"
    "|haemolytic|hämolytisch|hämolyse|hémolysé|hemolizado",
    "lipemic": "lipemic|lipaemic|lipemia|lipaemia|lipämisch",
    "icteric": "icteric|icterus|ikterisch",
    "clotted": "clotted|clot|geronnen",
    "contaminated": "contaminated|contamination",
    "not_performed": "tnp|np|not performed|not done|not tested|not measured|not run|not reported"
    "|not collected|not received|not ordered|entfällt",
    "canceled": "canceled|cancelled|canc|storniert",
    "pending": "pending|in progress|to follow|folgt",
    "rejected": "rejected|unsuitable|unsatisfactory|unsat|unacceptable|mislabeled|mislabelled"
    "|lost|broken|leaked",
    "invalid": "invalid|error|failed|unable to calculate|not calculated|interference",
    "see_comment": "see comment|see comments|see note|see notes|see below|see report",
}
_FILLER = re.compile(
    r"\b(?:specimen|sample|test|result|grossly|gross|volume|quantity)\b|[\s.,;:*/\\#!?()\[\]_-]"
)
_REASONS = {
    _FILLER.sub("", spelling): reason
    for reason, spellings in _SPELLINGS.items()
    for spelling in spellings.split("|")
}
_WHOLE_PHRASES = {
    NO_RESULT: MISSING,
    "no sample": "not_performed",
    "no specimen": "not_performed",
    **dict.fromkeys(EMPTY_LABELS, MISSING),
    **dict.fromkeys(("#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"), "formula_error"),
}


class Absences:
    """The usual spellings, with the caller's additions (`missing`) and exceptions (`real`)."""

    def __init__(self, missing: Iterable[Label] = (), real: Iterable[Label] = ()) -> None:
        self.real = {label_key(label) for label in real}
        self.missing = {label_key(label) for label in missing} - self.real

    def is_declared(self, label: Label) -> bool:
        return bool(self.missing) and label_key(label) in self.missing

    def is_blank(self, text: str) -> bool:
        """Whether a cell beside a result, such as its sign or status, says nothing."""
        return self.of_result(text) in (MISSING, DECLARED)

    def of_label(self, key: Label) -> bool:
        """Whether the label with this key is missing."""
        usual = key in EMPTY_LABELS or (isinstance(key, str) and key.startswith(f"{NO_RESULT}:"))
        return key in self.missing or (usual and key not in self.real)

    def of_result(self, text: str) -> str | None:
        """The reason, if this text is a usual spelling of no result."""
        text = plain(text).casefold()
        if text.startswith(f"{NO_RESULT}:"):
            return "_".join(re.findall(r"\w+", text[len(NO_RESULT) :]))[:60] or MISSING
        core = _FILLER.sub("", text)
        if not core and re.search("[a-z]|##", text):  # Excel shows a number that is too wide as ###
            return _WHOLE_PHRASES.get(text)
        return _WHOLE_PHRASES.get(text) or _REASONS.get(core)


USUAL_ABSENCES = Absences()
