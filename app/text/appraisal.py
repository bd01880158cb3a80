"""A source's type and quality, from its address and its text. docs/quality.md states the rule."""

import re
from datetime import date
from urllib.parse import urlsplit

from app.domain.sources import Page, SourceType
from app.text.cards import declared
from app.text.urls import host_of, within

_KNOWN_DOMAINS: dict[SourceType, str] = {
    "wikipedia": "wikipedia.org",
    "academic_paper": """arxiv.org biorxiv.org medrxiv.org ssrn.com doi.org pubmed.ncbi.nlm.nih.gov pmc.ncbi.nlm.nih.gov
        europepmc.org nature.com science.org sciencedirect.com cell.com thelancet.com nejm.org bmj.com jamanetwork.com
        pnas.org plos.org link.springer.com biomedcentral.com onlinelibrary.wiley.com tandfonline.com sagepub.com
        academic.oup.com jstor.org ieeexplore.ieee.org dl.acm.org aclanthology.org openreview.net neurips.cc mlr.press
        frontiersin.org mdpi.com pubs.acs.org pubs.rsc.org iopscience.iop.org nber.org semanticscholar.org
        researchgate.net cochranelibrary.com scielo.br scielo.org redalyc.org dialnet.unirioja.es cnki.net
        wanfangdata.com.cn""",
    "forum": """reddit.com stackoverflow.com stackexchange.com serverfault.com superuser.com askubuntu.com
        mathoverflow.net quora.com news.ycombinator.com zhihu.com tieba.baidu.com zhidao.baidu.com v2ex.com douban.com
        xueqiu.com dianping.com xiaohongshu.com weibo.com x.com twitter.com facebook.com instagram.com tiktok.com
        tripadvisor.com yelp.com forocoches.com""",
    "blog_post": """medium.com substack.com wordpress.com blogspot.com tumblr.com dev.to hashnode.dev ghost.io
        linkedin.com towardsdatascience.com csdn.net cnblogs.com jianshu.com juejin.cn zhuanlan.zhihu.com
        mp.weixin.qq.com baijiahao.baidu.com""",
    "news_article": """reuters.com apnews.com afp.com bloomberg.com ft.com wsj.com economist.com nytimes.com
        washingtonpost.com latimes.com theguardian.com telegraph.co.uk independent.co.uk bbc.com bbc.co.uk cnn.com
        cnbc.com nbcnews.com cbsnews.com npr.org politico.com axios.com forbes.com fortune.com time.com theatlantic.com
        businessinsider.com aljazeera.com dw.com france24.com lemonde.fr spiegel.de nikkei.com techcrunch.com
        theverge.com wired.com arstechnica.com scmp.com xinhuanet.com news.cn people.com.cn chinadaily.com.cn
        chinanews.com.cn cctv.com caixin.com thepaper.cn yicai.com jiemian.com 36kr.com finance.sina.com.cn zaobao.com
        cna.com.tw elpais.com elmundo.es abc.es lavanguardia.com elconfidencial.com eldiario.es rtve.es efe.com
        clarin.com lanacion.com.ar infobae.com eluniversal.com.mx eltiempo.com globo.com folha.uol.com.br
        estadao.com.br cnnbrasil.com.br exame.com publico.pt expresso.pt observador.pt rtp.pt""",
    "official_doc": """europa.eu un.org worldbank.org imf.org oecd.org wto.org bis.org iea.org ilo.org fao.org
        unesco.org ipcc.ch iso.org w3.org ietf.org rfc-editor.org whatwg.org unicode.org canada.ca gc.ca admin.ch
        bund.de boe.es ine.es ine.pt readthedocs.io learn.microsoft.com""",
}
_TYPE_OF_DOMAIN = {domain: kind for kind, domains in _KNOWN_DOMAINS.items() for domain in domains.split()}
_PUBLIC_BODY = re.compile(r"(?:^|\.)(?:gov|mil|int|(?:gov|gob|gouv|govt|go|mil|jus|leg)\.[a-z]{2})$")
# Matched against a host's first label and the first folders of the path.
_TELLING_NAMES: dict[SourceType, str] = {
    "forum": "forums?|foros?|community|discuss|discussions?|discourse|bbs|questions|threads|message-id",
    "blog_post": "blogs?",
    "official_doc": "docs?|documentation|developers?|manual|reference|investors?|ir|support",
    "academic_paper": "doi|journals?|proceedings",
    "news_article": "news|noticias?",
}
_PAPER_START = re.compile(r"^[#*\d. ]{0,8}(?:abstract|resumo|resumen|摘\s?要)\b", re.IGNORECASE | re.MULTILINE)
_PAPER_END = re.compile(
    r"^[#*\d. ]{0,8}(?:references|bibliography|refer[êe]ncias|参考文献|參考文獻)\b", re.I | re.MULTILINE
)

_BASE_QUALITY: dict[SourceType, float] = {
    "academic_paper": 0.85,
    "official_doc": 0.85,
    "news_article": 0.7,
    "wikipedia": 0.65,
    "other": 0.5,
    "blog_post": 0.4,
    "forum": 0.3,
}
_OWN_DOCUMENT_QUALITY = 0.7
_PREPRINT_SERVERS = ("arxiv.org", "biorxiv.org", "medrxiv.org", "ssrn.com")
_THIN_CHARS = 500
_FULL_CHARS = 3_000


def source_type(page: Page) -> SourceType:
    """What the provider says, or else the first of these that tells: the domain, the address's words, the text."""
    return page.type or _type_by_address(page.url) or ("academic_paper" if _reads_as_paper(page.text) else "other")


def quality(page: Page, today: date) -> float:
    """From 0 to 1: how far a source of this kind, length and age is to be trusted. It does not judge what it says."""
    score = _BASE_QUALITY[source_type(page)]
    if not host_of(page.url):
        score = max(score, _OWN_DOCUMENT_QUALITY)
    if within(page.url, _PREPRINT_SERVERS):
        score -= 0.1
    return round(score + _for_length(len(page.text)) + _for_age(page.published_at, today), 2)


def _type_by_address(url: str) -> SourceType | None:
    host = host_of(url)
    if not host:
        return None
    labels = host.split(".")
    for start in range(len(labels)):
        if known := _TYPE_OF_DOMAIN.get(".".join(labels[start:])):
            return known
    if _PUBLIC_BODY.search(host):
        return "official_doc"
    subdomain = labels[:1] if len(labels) > 2 else []
    for name in (*subdomain, *urlsplit(url.strip()).path.lower().split("/")[1:3]):
        for kind, names in _TELLING_NAMES.items():
            if re.fullmatch(names, name):
                return kind
    return None


def _reads_as_paper(text: str) -> bool:
    """A proposal or a standard may also have an abstract and references, but it declares its status."""
    return bool(_PAPER_START.search(text, 0, 4_000) and _PAPER_END.search(text, len(text) // 2) and not declared(text))


def _for_length(chars: int) -> float:
    return -0.1 if chars < _THIN_CHARS else 0.05 if chars >= _FULL_CHARS else 0


def _for_age(published: date | None, today: date) -> float:
    if published is None or published > today:
        return 0
    years = (today - published).days / 365.25
    return 0.05 if years <= 2 else 0 if years <= 5 else -0.05
