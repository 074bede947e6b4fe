"""An extractive reader, trained on SQuAD 2: does an answer to a question stand in a text?"""

from collections.abc import Sequence
from typing import Any

from morelli.models.encoders import Matrix, PretrainedModel, shared_network
from morelli.models.hub import locate

MAX_TOKENS = 384
LONGEST_ANSWER = 25  # tokens
LOWEST_ODDS = -14.0


class Reader(PretrainedModel):
    """Gives the odds of its best span against no answer."""

    ROLE = "an extractive reader"
    LOADER = "AutoModelForQuestionAnswering"
    CPU_BATCH = 8

    def answer_odds(self, pairs: Sequence[tuple[str, str]]) -> Matrix:
        """For each question and text: the log-odds of the text's best answer against none."""
        import torch

        def forward(batch: Sequence[tuple[str, str]]) -> Any:
            tokens = self._tokens(*zip(*batch, strict=True), max_length=MAX_TOKENS)
            output = self.model(**tokens)
            parts = [tokens.sequence_ids(row) for row in range(len(batch))]
            outside = torch.tensor([[part != 1 for part in row] for row in parts])
            starts, ends = output.start_logits.cpu(), output.end_logits.cpu()  # (batch, tokens)
            none = starts[:, 0] + ends[:, 0]
            starts, ends = (logits.masked_fill(outside, -torch.inf) for logits in (starts, ends))
            spans = starts[:, :, None] + ends[:, None]  # (batch, start, end)
            possible = torch.ones_like(spans[0], dtype=torch.bool).triu().tril(LONGEST_ANSWER)
            best = spans.masked_fill(~possible, -torch.inf).amax((1, 2))
            return (best - none).clamp(min=LOWEST_ODDS)

        return self._run(forward, pairs, [len(question) + len(text) for question, text in pairs])


def reader(name: str) -> Reader:
    return shared_network(Reader, locate(name), False)  # type: ignore[no-any-return]
