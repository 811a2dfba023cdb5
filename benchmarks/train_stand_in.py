"""Fine-tunes a small hate-speech classifier, as a stand-in for the paper's RoBERTa models.

    python -m benchmarks.train_stand_in lftw_train.jsonl OUTPUT_FOLDER

The input is JSON Lines with `text` and `label`. The output is a folder for `atn evaluate --model`.
Training sees the texts as they are: no attack and no normalizer.
"""

import argparse
import json
import random
import time
from pathlib import Path
from typing import Any

import torch
from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    get_linear_schedule_with_warmup,
)

BASE_MODEL = "FacebookAI/roberta-base"
# A third of the encoder, on the opening of each text, makes one epoch affordable on a CPU.
LAYERS = 4
MAX_TOKENS = 64
BATCH_SIZE = 32
# Higher than is usual for RoBERTa, because there is one epoch and the stack is shallow.
LEARNING_RATE = 1e-4
# Most words occur in only a few batches, so their vectors need larger steps.
WORD_LEARNING_RATE = 5e-4
WARM_UP_SHARE = 0.06
SEED = 0
STEPS_PER_REPORT = 50


def batches_of_similar_length(token_ids: list[list[int]]) -> list[list[int]]:
    """Row numbers, batched so that almost nothing is padding, with the batches in random order."""
    generator = random.Random(SEED)
    rows = sorted(range(len(token_ids)), key=lambda row: (len(token_ids[row]), generator.random()))
    batches = [rows[start : start + BATCH_SIZE] for start in range(0, len(rows), BATCH_SIZE)]
    generator.shuffle(batches)
    return batches


def make_optimizers(model: Any) -> list[torch.optim.Optimizer]:
    # The word vectors are over half of the weights; a sparse update touches only those in the batch.
    words = model.get_input_embeddings()
    words.sparse = True
    others = [weight for weight in model.parameters() if weight is not words.weight]
    return [
        torch.optim.SparseAdam([words.weight], lr=WORD_LEARNING_RATE),
        torch.optim.AdamW(others, lr=LEARNING_RATE, fused=True),
    ]


def train(texts: list[str], labels: list[str], output: Path, base_model: str, bfloat16: bool = False) -> None:
    torch.manual_seed(SEED)
    names = sorted(set(labels))
    tokenizer = AutoTokenizer.from_pretrained(base_model)
    model = AutoModelForSequenceClassification.from_pretrained(
        base_model,
        num_hidden_layers=LAYERS,
        id2label=dict(enumerate(names)),
        label2id={name: index for index, name in enumerate(names)},
    ).train()
    token_ids = tokenizer(texts, truncation=True, max_length=MAX_TOKENS)["input_ids"]
    targets = torch.tensor([names.index(label) for label in labels])
    batches = batches_of_similar_length(token_ids)
    optimizers = make_optimizers(model)
    schedules = [
        get_linear_schedule_with_warmup(optimizer, int(WARM_UP_SHARE * len(batches)), len(batches))
        for optimizer in optimizers
    ]

    losses = []
    for step, rows in enumerate(batches, start=1):
        inputs = tokenizer.pad({"input_ids": [token_ids[row] for row in rows]}, return_tensors="pt")
        with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
            loss = model(**inputs, labels=targets[rows]).loss
        loss.backward()
        for optimizer, schedule in zip(optimizers, schedules, strict=True):
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
        losses.append(loss.item())
        if step % STEPS_PER_REPORT == 0 or step == len(batches):
            mean_loss = sum(losses) / len(losses)
            print(f"step {step}/{len(batches)}  loss {mean_loss:.3f}  {time.process_time():.0f} CPU s")
            losses.clear()

    model.save_pretrained(output)
    tokenizer.save_pretrained(output)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--base-model", default=BASE_MODEL)
    parser.add_argument("--bfloat16", action="store_true", help="faster on a CPU that has it")
    arguments = parser.parse_args()
    with arguments.data.open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines if line.strip()]
    texts, labels = [row["text"] for row in rows], [str(row["label"]) for row in rows]
    train(texts, labels, arguments.output, arguments.base_model, arguments.bfloat16)


if __name__ == "__main__":
    main()
