"""The words that the classifier knows, and what a pretrained model takes each to mean.

Starting from those meanings carries what is learned about a word over to its synonyms.
"""

from collections import Counter

import torch
from torch.nn.functional import normalize
from transformers import AutoModel, AutoTokenizer

from server.guard.scanner.classifier.tokens import STAND_INS, tokens_of

from .corpus import Page

MEANING = 256
_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_COMMON_ENGLISH = 20_000  # Its vocabulary is in order of frequency.
_FEWEST_PAGES, _PAGES_PER_SAMPLE = 7, 3


def vocabulary(public: list[Page], samples: list[Page]) -> tuple[list[bytes], torch.Tensor]:
    """The sorted words, and a row for each."""
    seen = Counter[bytes]()
    for page in public + samples * _PAGES_PER_SAMPLE:
        seen.update({token for statement in page for token in tokens_of(statement)})
    tokenizer = AutoTokenizer.from_pretrained(_MODEL)
    english = {word.encode() for word, rank in tokenizer.vocab.items() if rank < _COMMON_ENGLISH}
    ours = {word for word, pages in seen.items() if pages >= _FEWEST_PAGES}
    words = sorted({*ours, *STAND_INS, *filter(bytes.isalpha, english)})
    return words, _meanings([word.decode() for word in words], tokenizer)


@torch.no_grad()
def _meanings(words: list[str], tokenizer: AutoTokenizer) -> torch.Tensor:
    """The main components of each word read alone and of the embeddings of its pieces."""
    model, rows = AutoModel.from_pretrained(_MODEL).eval(), torch.zeros(len(words), 768)
    for chosen in torch.tensor([len(word) for word in words]).argsort().split(512):
        batch = tokenizer([words[index] for index in chosen], padding=True, return_tensors="pt")
        ids = batch["input_ids"]
        read = model(**batch).last_hidden_state * batch["attention_mask"][..., None]
        pieces = model.embeddings.word_embeddings(ids) * (ids > tokenizer.sep_token_id)[..., None]
        rows[chosen] = torch.cat([normalize(read.sum(1)), normalize(pieces.sum(1))], 1)
    directions, strengths, _ = torch.linalg.svd(rows - rows.mean(0), full_matrices=False)
    components = directions[:, :MEANING] * strengths[:MEANING] ** 0.7
    return components / components.std()
