import base64

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.providers.pages.html import read_html
from app.providers.pages.junk import why_junk
from app.providers.pages.markdown import read_markdown

URL = "https://energy.example/guide/tides"
BLOB = base64.b64encode(bytes(range(256)) * 3).decode()


@pytest.mark.parametrize(
    ("markdown", "plain"),
    [
        ('See [the **Rance** plant](/wiki/Rance_(river) "Rance").', "See the Rance plant."),
        (f"[![Logo](data:image/png;base64,{BLOB})](/)Tides ![a chart](chart.png)rise.", "Tides rise."),
        ("Tides\n=====\n\n\n\n* one\n+ two\n\n***\n> said", "# Tides\n\n- one\n- two\n\nsaid"),
        ("| Plant | MW |\n|:---|---:|\n| Sihwa<br>Lake | **254** |", "| Plant | MW |\n| Sihwa Lake | 254 |"),
        (r"Set `**lock_timeout**` or lock\_timeout &amp; *wait*.", "Set **lock_timeout** or lock_timeout & wait."),
        ("潮汐**发电**很稳定。", "潮汐发电很稳定。"),
        (
            "Run:\n```sh\n# a comment\nls *.py [a](b/c)\n```\nDone.",
            "Run:\n```\n# a comment\nls *.py [a](b/c)\n```\nDone.",
        ),
        ("- Run\n\n  ```\n  if a:\n      b | c\n\n  |---|\n  ```", "- Run\n```\nif a:\n    b | c\n\n|---|\n```"),
        (
            "In MW\nPlant | Old | New\n--|--|--\nSihwa | | 254\nSo.",
            "In MW\n\n| Plant | Old | New |\n| Sihwa |  | 254 |\n\nSo.",
        ),
        ("It holds 10<sup>6</sup> or 10^7^ of CO<sub>2</sub>.", "It holds 10⁶ or 10⁷ of CO₂."),
        ("Pay ~~18~~22 or <del>3</del><ins>4</ins>, in ~5 to ~6 days.", "Pay 22 or 4, in ~5 to ~6 days."),
        (
            "The barrage has produced power from the tides of\nthe estuary.",
            "The barrage has produced power from the tides of the estuary.",
        ),
        ("Ebb\n: The falling tide.", "Ebb\nThe falling tide."),
        ("See [the plant][1].\n\n[1]: https://rance.example/", "See the plant."),
        (f"Before {BLOB} after.", "Before  after."),
        ("Key:\n" + base64.encodebytes(bytes(range(256)) * 2).decode() + "The end.", "Key:\n\nThe end."),
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_markdown_becomes_plain_text(markdown, plain):
    assert read_markdown(markdown, URL)[0] == plain


@pytest.mark.parametrize(
    "text",
    [
        "Call __init__(*args, **kwargs) or f(*a, *b), where 2**10 is 2 * 512 and a*b*c is a product.",
        "Use handlers[name](event) and grid[0][1], since 3 < 4 > 2 for AT&T; see note [1].",
        r"The file is in C:\Users\me, and matches \d+\.\w*.",
        "Declare char *name; /* the name */ and match {*}tag or {space}* here.",
        ">>> print(1)\n1",
        "江厦潮汐电站位于浙江省" * 40,
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_plain_text_is_left_as_it_is(text):
    assert read_markdown(text, URL) == (text, [])


def test_links_are_absolute_unique_and_lead_to_other_web_pages():
    markdown = "[Rance](rance#a) [again](rance#b) [Top](#top) [Mail](mailto:a@b.example) [Run](javascript:go()) [](/x)"
    text, links = read_markdown(markdown + " [Sihwa](https://sihwa.example/)", URL)
    assert text == "Rance again Top Mail Run  Sihwa"
    assert [(link.label, link.url) for link in links] == [
        ("Rance", "https://energy.example/guide/rance"),
        ("Sihwa", "https://sihwa.example/"),
    ]


PIECES = [*"[]()!*`\\|-=#<>&; \n\x00\ud800潮", "tide", "http://", "//[", "```", "](/a)", "&#0;", "&#xD800;"]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_no_word_is_invented_and_every_link_is_a_web_link(markdown):
    text, links = read_markdown(markdown, URL)
    why_junk("", text)
    assert text.count("tide") <= markdown.count("tide")
    assert all(link.url.startswith(("http://", "https://")) and link.model_dump_json() for link in links)


TAGS = ["html", "title", "article", "h2", "p", "b", "pre", "code", "ul", "li", "table", "tr", "td", "blockquote", "del"]
HTML_PIECES = [
    *(f"<{slash}{tag}>" for tag in TAGS for slash in ("", "/")),
    *('<a href="//[">', '<a href="/a">', "<a>", "<br>", '<td colspan="x">', "<!--", "\x00", "&#xD800;", "Tides rise. "),
]


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(st.sampled_from(HTML_PIECES), max_size=40).map("".join))
def test_any_html_gives_a_page_that_can_be_stored(html):
    page = read_html(URL, "text/html", html.encode())
    assert "\x00" not in page.text
    assert page.model_dump_json()


WALLS = {
    "a bot check": [
        "Just a moment...\nshop.example\nVerifying you are human. This may take a few seconds.\n"
        "shop.example needs to review the security of your connection before proceeding.\nRay ID: 8a1b2c",
        "Enable JavaScript and cookies to continue",
        "Sorry, you have been blocked\nYou are unable to access shop.example\nWhy have I been blocked?\nThis site is "
        "using a security service to protect itself from attacks. Something that you just did set it off. Several "
        "actions could do that, such as sending a certain word or malformed data.\nWhat can I do?\nYou can write to "
        "the site owner to say that you were blocked. Please say what you were doing when this page came up.",
        "Our systems have detected unusual traffic from your computer network. Please try your request again later.",
        "Verificando se você é humano. Isso pode levar alguns segundos.",
        "Verifica que eres un ser humano completando la acción a continuación.",
        "安全验证\n请完成下方验证后继续操作\n向右拖动滑块填充拼图",
    ],
    "a cookie wall": [
        "We value your privacy\nWe and our 842 partners use cookies to personalise content and to measure advertising. "
        "You can change your mind at any time.\nAccept all\nReject all\nManage preferences",
        "Before you continue to Videos\nWe use cookies and data to deliver and maintain the service. If you agree, we "
        "will also use cookies to develop new services and to measure advertising. Personalised content depends on "
        "your past activity in this browser. Other content is influenced by what is being viewed and by location. "
        "Select more options to see details about managing your privacy. You can withdraw consent at any time.",
        "Utilizamos cookies para melhorar a sua experiência. Ao continuar, você concorda com a nossa política.",
        "Este sitio utiliza cookies propias y de terceros para mostrarte publicidad.\nAceptar todas\nConfigurar",
        "我们使用 Cookie 来改善您的体验。继续浏览即表示您同意我们的政策。\n全部接受",
    ],
    "an error page": [
        "# 404 Not Found\nnginx",
        "Access Denied\nYou don’t have permission to access this page on this server.\nReference #18.2f",
        "Home\nAbout\nContact\nOops! The page you are looking for has been moved or deleted.\nBack to home",
        "Página não encontrada\nA página que você procura não existe.",
        "Error 404\nLo sentimos, la página que buscas no existe.",
        "抱歉，您访问的页面不存在。\n返回首页",
    ],
    "binary data": ["%PDF-1.4\n1 0 obj << /Type /Catalog >>", "JFIF\x01\x02\ufffd\ufffd\x10k" * 30],
    "empty": ["", " - | "],
}


@pytest.mark.parametrize(
    ("kind", "text"), [(kind, text) for kind in WALLS for text in WALLS[kind]], ids=lambda text: ascii(text[:20])
)
def test_what_stands_in_front_of_a_page_is_not_evidence(kind, text):
    assert why_junk("", text) == kind


@pytest.mark.parametrize(
    ("title", "text"),
    [
        ("Tides", "High tide is at noon."),
        (
            "404 Not Found",
            "# 404 Not Found\nThe status code 404 means that the server has nothing at the requested address. "
            "It does not say whether the absence is temporary or permanent. A server that knows a resource to be "
            "gone for good should answer with the code 410 instead.",
        ),
        ("Bot checks", 'Sites show "Verify you are human" or "Checking your browser" when traffic looks automated.'),
        (
            "Cookie banners",
            "Most banners open by saying that we use cookies. Regulators now want refusing to be as easy as agreeing. "
            "The French authority fined two firms over this in 2022, and both changed their design within months.",
        ),
        (
            "La Rance",
            "We use cookies.\nAccept all\nThe barrage at La Rance has produced tidal power since the end of 1966.",
        ),
        (
            "Fixing a verification loop",
            "Some sites keep asking you to verify you are human. First clear your cookies for that site and reload it. "
            "Then switch off any extension in your browser that blocks scripts. If your network shares one address "
            "among many people, try again from your phone. Check that the clock on your device is right, since the "
            "token is valid only for minutes. As a last step you can write to the owner of the website and quote the "
            "reference at the foot of the page.",
        ),
        ("Erro 404", "O erro “página não encontrada” aparece quando o servidor não localiza o endereço pedido."),
        ("CAPTCHA", "Un CAPTCHA es una prueba que distingue a las personas de los programas automáticos."),
        ("验证码", "网站常用“请完成安全验证”的提示来区分人类和程序，这种做法始于二十多年前。"),
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_a_short_article_is_evidence_even_when_it_is_about_such_things(title, text):
    assert why_junk(title, text) is None
