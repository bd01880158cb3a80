"""What code itself says of a given text, in the text's language where there is a catalogue for it."""

from dataclasses import dataclass, field

from app.domain.report import Claim, Labels
from app.text.catalogues import catalogued


@dataclass(frozen=True)
class Reasons:
    title: str = "Verification"
    result: str = "Result"
    text: str = "The text"
    tally: str = "Claims checked: {count}."
    count: str = "{label}: {count}"
    unmarked: str = "What has no mark is no claim. Citations are to the sources that were read for this check."
    by_words: str = (
        "No model was used. Figures, quotations and links were checked, and that is all: "
        "nothing was read for its meaning."
    )
    cut_short: str = "Some claims were not checked, so this verification is incomplete."
    says: str = "The source says: “{quote}”"
    wrong_source: str = "True, but cited to the wrong source: it is in {found}, and was not found in {cited}."
    partly_wrong_source: str = "True, but partly cited to the wrong source: that part is in {found}."
    elsewhere: str = "It is on {found}, not on the page that is cited."
    found_in: str = "The claim is supported by {found}."
    not_in: str = "It was not found in {cited}, or anywhere else that was searched."
    nowhere: str = "It was not found in anything that was searched."
    dead: str = "The link is dead. {cause}"
    moved: str = "{url} now leads to the site's front page."
    blocked: str = "The link was refused or blocked, and may not be dead. {cause}"
    filtered: str = "{url} is outside the domains that the request allows."
    no_work: str = "“{cited}” was not read: it has no link, and neither the documents nor a search had it."
    unlisted: str = "{cited} is not in the text's list of sources."
    unchecked: str = "It was not checked. {cause}"
    no_grounds: str = "No passage was given for it."
    weak_premise: str = "It rests on another claim of the text, which did not hold."
    no_premise: str = "It rests only on claims of the text for which nothing was found."
    figures_hold: str = "Its figures and quotations are in the source. Its meaning was not checked."
    words_hold: str = "Its words are in the source. Its meaning was not checked."
    nothing_to_check: str = "Only a model can check it."
    misquoted: str = "“{quote}” is not in the source, word for word."
    supported: str = "supported"
    partial: str = "partly supported"
    miscited: str = "wrong source"
    contradicted: str = "contradicted"
    not_found: str = "not found"
    dead_link: str = "dead link"
    not_read: str = "source not read"
    labels: Labels = field(default_factory=Labels)

    def mark_for(self, claim: Claim) -> str:
        if claim.support == "unchecked":
            return self.not_read if claim.verdict == "dead_link" else self.labels.unchecked
        return self.miscited if claim.wrong_source else str(getattr(self, claim.verdict or "not_found"))


def reasons_in(language: str) -> Reasons:
    english = Reasons()
    labels = Labels(**{name: catalogued(label, language) for name, label in english.labels})
    phrases = {name: catalogued(each, language) for name, each in vars(english).items() if isinstance(each, str)}
    return Reasons(**phrases, labels=labels)
