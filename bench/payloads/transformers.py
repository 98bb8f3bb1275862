"""The dimensions of the models. Each takes a batch of one."""

from dataclasses import dataclass

BERT_EPSILON = 1e-12


@dataclass(frozen=True)
class Transformer:
    layers: int
    width: int
    heads: int
    hidden: int
    vocabulary: int
    positions: int
    length: int
    trains: bool = False  # A GPT's training step, rather than a BERT's inference.


MODELS = {
    "bert-tiny": Transformer(2, 48, 3, 83, 101, 37, length=19),
    "bert-base": Transformer(12, 768, 12, 3072, 30522, 512, length=128),
    "bert-large": Transformer(24, 1024, 16, 4096, 30522, 512, length=384),
    "gpt-tiny-train": Transformer(2, 21, 3, 43, 53, 17, length=13, trains=True),
    "gpt-125m-train": Transformer(12, 768, 12, 3072, 50257, 2048, length=128, trains=True),
    "gpt-1.3b-train": Transformer(24, 2048, 16, 8192, 50257, 2048, length=2048, trains=True),
}
