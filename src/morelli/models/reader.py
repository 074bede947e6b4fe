"""An extractive reader, trained on SQuAD 2: where in a text does a question's answer stand?"""

import itertools
from collections.abc import Sequence

import numpy as np

from morelli.models.encoders import Matrix, Network, shared_network
from morelli.models.hub import locate

MAX_TOKENS = 384
QUESTION_WORDS = 60
LONGEST_ANSWER = 25  # tokens
UNREAD = -14.0


class Reader(Network):
    ROLE = "an extractive reader"
    LOADER = "AutoModelForQuestionAnswering"

    def read(self, question: str, sentences: Sequence[str]) -> Matrix:
        """For each sentence: the log-odds of its best answer against none, and where that ends.

        The sentences are read together, as one text. The end is a count of characters.
        """
        import torch

        question = " ".join(question.split()[-QUESTION_WORDS:])
        tokens = self._tokens(
            [question], [" ".join(sentences)], max_length=MAX_TOKENS, return_offsets_mapping=True
        )
        offsets = tokens.pop("offset_mapping")[0].cpu().numpy()  # (tokens, 2)
        in_text = np.array([part == 1 for part in tokens.sequence_ids()])
        with torch.inference_mode():
            output = self.model(**tokens)
        starts, ends = output.start_logits[0].cpu().numpy(), output.end_logits[0].cpu().numpy()
        bounds = itertools.accumulate((len(sentence) + 1 for sentence in sentences), initial=0)
        rows = []
        for first, last in itertools.pairwise(bounds):
            own = np.flatnonzero(in_text & (offsets[:, 1] > first) & (offsets[:, 1] < last))
            if not len(own):  # cut off by the token limit
                rows.append((UNREAD, 0))
                continue
            length = own[None] - own[:, None]
            possible = (length >= 0) & (length < LONGEST_ANSWER)
            odds = np.where(possible, starts[own, None] + ends[own], -np.inf) - starts[0] - ends[0]
            end = offsets[own[odds.argmax() % len(own)], 1] - first
            rows.append((max(UNREAD, odds.max()), end))
        return np.array(rows, dtype=np.float32)


def reader(name: str) -> Reader:
    return shared_network(Reader, locate(name), False)  # type: ignore[no-any-return]
