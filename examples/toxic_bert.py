"""A classifier that gives scores, as a function for `atn evaluate --model examples/toxic_bert.py:predict`."""

from transformers import pipeline

THRESHOLD = 0.5

score = pipeline("text-classification", "unitary/toxic-bert", top_k=None, truncation=True, batch_size=16)


def predict(texts: list[str]) -> list[str]:
    # Texts of one length are padded least.
    ordered = sorted(texts, key=len)
    highest = {
        text: max(each["score"] for each in found)
        for text, found in zip(ordered, score(ordered), strict=True)
    }
    return ["hateful" if highest[text] >= THRESHOLD else "non-hateful" for text in texts]
