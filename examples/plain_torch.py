"""The model file in front of a classifier, with nothing but PyTorch.

    python examples/plain_torch.py "$(atn build)" "you are an 1d10t"

`TextNormalizer` is the part to copy. The classifier is a toy that stands in for yours.
"""

import argparse
import json
import re
from itertools import accumulate

import torch

# The layout of `forward`'s arguments and results that this file knows.
FORMAT_VERSION = 1


class TextNormalizer(torch.nn.Module):
    """Texts in, texts out. A model file is code, so load only one that you trust."""

    def __init__(self, path: str) -> None:
        super().__init__()
        extra_files = {"metadata.json": ""}
        self.script = torch.jit.load(path, _extra_files=extra_files)  # type: ignore[no-untyped-call]
        version = json.loads(extra_files["metadata.json"])["format_version"]
        if version != FORMAT_VERSION:
            raise ValueError(f"{path} has format version {version}, not {FORMAT_VERSION}")

    def forward(self, texts: list[str]) -> list[str]:
        # A batch is the code points of all its texts in one flat tensor, and each text's length.
        code_points = torch.tensor(
            [ord(character) for text in texts for character in text], dtype=torch.int32
        )
        lengths = torch.tensor([len(text) for text in texts], dtype=torch.int64)
        # The profiling executor would spend seconds on the first calls, and gain nothing here.
        with torch.inference_mode(), torch.jit.optimized_execution(False):  # type: ignore[attr-defined]
            code_points, lengths, *_ = self.script(code_points, lengths)
        return ["".join(map(chr, text.tolist())) for text in code_points.split(lengths.tolist())]


class InsultClassifier(torch.nn.Module):
    """A bag of words with fixed weights. Like a real classifier, it misses words it has never seen."""

    INSULTS = ("idiot", "stupid", "loser", "pathetic", "dumb")

    def __init__(self) -> None:
        super().__init__()
        self.vocabulary = {word: index for index, word in enumerate(self.INSULTS)}
        self.weights = torch.nn.EmbeddingBag.from_pretrained(
            torch.full((len(self.INSULTS), 1), 6.0), mode="sum"
        )
        self.bias = -3.0

    def forward(self, texts: list[str]) -> torch.Tensor:
        bags = [self._known_words(text) for text in texts]
        words = torch.tensor([word for bag in bags for word in bag], dtype=torch.int64)
        starts = torch.tensor([0, *accumulate(len(bag) for bag in bags[:-1])])
        return torch.sigmoid(self.weights(words, starts).squeeze(1) + self.bias)

    def _known_words(self, text: str) -> list[int]:
        return [self.vocabulary[word] for word in re.findall(r"\w+", text.lower()) if word in self.vocabulary]


def main() -> None:
    parser = argparse.ArgumentParser(description="Score texts without and with the normalizer.")
    parser.add_argument("model", help="a file from `atn build`")
    parser.add_argument("texts", nargs="+")
    arguments = parser.parse_args()

    torch.set_num_threads(1)
    classifier = InsultClassifier()
    defended = torch.nn.Sequential(TextNormalizer(arguments.model), classifier)

    print("alone  defended  text")
    texts = arguments.texts
    for text, alone, with_defense in zip(texts, classifier(texts), defended(texts), strict=True):
        print(f"{alone:5.2f}  {with_defense:8.2f}  {text!r}")


if __name__ == "__main__":
    main()
