"""What code itself says of a given text, in Chinese for a Chinese one and otherwise in English."""

from dataclasses import dataclass, field

from app.domain.report import Claim, Labels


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


_CHINESE = Reasons(
    title="核查",
    result="核查结果",
    text="正文",
    tally="共核查 {count} 条论断。",
    count="{label}：{count}",
    unmarked="没有标记的内容不属于论断。引注指向本次核查所读的来源。",
    by_words="未使用模型。仅核对了数字、引文和链接，没有核对含义。",
    cut_short="部分论断未经核查，本次核查不完整。",
    says="来源写道：“{quote}”",
    wrong_source="内容属实，但引用的来源有误：见于 {found}，在 {cited} 中未找到。",
    partly_wrong_source="内容属实，但部分引用的来源有误：该部分见于 {found}。",
    elsewhere="见于{found}，而不是所引的页码。",
    found_in="该论断有 {found} 支持。",
    not_in="在 {cited} 及其他检索范围内均未找到。",
    nowhere="在检索范围内未找到。",
    dead="链接已失效。{cause}",
    moved="{url} 现在指向网站首页。",
    blocked="链接被拒绝或拦截，未必已失效。{cause}",
    filtered="{url} 不在请求允许的域名之内。",
    no_work="未读取“{cited}”：它没有链接，所给的文档和检索结果中也没有它。",
    unlisted="{cited} 不在文中的来源列表里。",
    unchecked="未经核查。{cause}",
    no_grounds="没有给出相应的段落。",
    weak_premise="它依据文中的另一条论断，而那条论断不成立。",
    no_premise="它只依据文中未找到出处的论断。",
    figures_hold="其数字和引文见于来源。含义未经核查。",
    words_hold="其文字见于来源。含义未经核查。",
    nothing_to_check="只有模型才能核查。",
    misquoted="来源中没有“{quote}”这句原话。",
    supported="有据",
    partial="部分有据",
    miscited="来源有误",
    contradicted="与来源矛盾",
    not_found="未找到",
    dead_link="链接失效",
    not_read="来源未能读取",
    labels=Labels(
        sources="参考来源",
        contents="目录",
        quotes="引文",
        working="计算过程",
        page="第{number}页",
        partial="部分有据",
        unsupported="缺乏依据",
        unchecked="未经核查",
    ),
)


def reasons_in(language: str) -> Reasons:
    return _CHINESE if language.startswith("zh") else Reasons()
