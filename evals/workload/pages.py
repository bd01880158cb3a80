"""Generated pages of about the number and size that the workload's searches find in the real manuals."""

import random
import re
from itertools import accumulate, cycle

from evals.responder import WORKLOAD_ROUNDS
from evals.standin import PAGES, Article, Corpus

PAGES_FOUND = 54
PAGE_CHARS = (3_000, 8_000, 14_000, 22_000, 55_000)  # 20,000 on average, with a long tail


def generated_corpus(times: int = 1, seed: int = 0) -> Corpus:
    """Each page is about one of the workload's queries, in the words of the stand-in's own pages, `times` as long."""
    queries = [query for rounds in WORKLOAD_ROUNDS.values() for each in rounds for query in each]
    writer = _Writer(seed)
    return Corpus(
        Article(f"manual-{number}.html", f"{query} ({number})", writer.page(query, chars * times))
        for number, query, chars in zip(range(PAGES_FOUND), cycle(queries), cycle(PAGE_CHARS))
    )


class _Writer:
    def __init__(self, seed: int) -> None:
        self._chance = random.Random(seed)
        text = " ".join(article.text for article in Corpus.from_folder(PAGES).articles.values())
        real = re.findall(r"[a-z]+", text.lower())
        # Manuals have a long tail of rare words, which is what makes stemming and counting cost something.
        rare = ["".join(self._chance.choices("aeioubcdfglmnprst", k=7)) for _ in range(8_000)]
        self._words = real + rare
        self._weights = list(accumulate([1.0] * len(real) + [60 / rank for rank in range(1, len(rare) + 1)]))

    def page(self, query: str, chars: int) -> str:
        paragraphs = []
        while chars > 0:
            paragraphs.append(" ".join(self._sentence(query) for _ in range(self._chance.randint(1, 4))))
            chars -= len(paragraphs[-1])
        return "\n".join(paragraphs)

    def _sentence(self, query: str) -> str:
        words = self._chance.choices(self._words, cum_weights=self._weights, k=self._chance.randint(10, 32))
        if self._chance.random() < 0.3:
            words[2:2] = self._chance.sample(query.split(), 2)
        sentence = " ".join(words)
        return f"{sentence[0].upper()}{sentence[1:]}."
