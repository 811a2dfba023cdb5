"""A Hugging Face sequence classifier, from the hub or a folder."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from normalizer.evaluation.dataset import Input
from normalizer.evaluation.errors import ClassifierError, describe
from normalizer.evaluation.extra import import_extra

# Attacks multiply a text's tokens, so a batch is bounded by its padded size and not by its rows.
TOKENS_PER_BATCH = 1024
# The length of most encoders, for a model that declares none.
DEFAULT_MAX_TOKENS = 512
# RoBERTa and its kin count two positions that no token may take.
RESERVED_POSITIONS = 2

_USE_A_FUNCTION = "wrap it in a function that returns labels and pass --model file.py:function"


class HuggingFaceClassifier:
    def __init__(self, name: str) -> None:
        self._tokenizer, self._model = _load(name)
        config = self._model.config
        self._max_tokens = _max_tokens(self._tokenizer, config)
        self._can_pad = self._tokenizer.pad_token is not None and config.pad_token_id is not None
        self._names = tuple(str(config.id2label[index]) for index in range(config.num_labels))
        self.labels: tuple[str, ...] | None = self._names
        self.fingerprint = _fingerprint(name)

    def __call__(self, inputs: Sequence[Input]) -> list[str]:
        import torch

        labels = [""] * len(inputs)
        try:
            encoded = [self._encode(one) for one in inputs]
            for rows in self._batches([len(one["input_ids"]) for one in encoded]):
                batch = self._tokenizer.pad(
                    [encoded[row] for row in rows], padding=self._can_pad, return_tensors="pt"
                )
                with torch.inference_mode():
                    best = self._model(**batch.to(self._model.device)).logits.argmax(dim=-1)
                for row, index in zip(rows, best.tolist(), strict=True):
                    labels[row] = self._names[index]
        except (RuntimeError, ValueError, IndexError, TypeError) as error:
            raise ClassifierError(f"the classifier raised {describe(error)}; {_USE_A_FUNCTION}") from error
        return labels

    def _encode(self, one: Input) -> Any:
        parts = (one,) if isinstance(one, str) else one
        return self._tokenizer(*parts, truncation=True, max_length=self._max_tokens)

    def _batches(self, lengths: list[int]) -> Iterator[list[int]]:
        """Row numbers, in groups of similar length."""
        rows: list[int] = []
        for row in sorted(range(len(lengths)), key=lengths.__getitem__):
            if rows and (not self._can_pad or lengths[row] * (len(rows) + 1) > TOKENS_PER_BATCH):
                yield rows
                rows = []
            rows.append(row)
        if rows:
            yield rows


def _load(name: str) -> tuple[Any, Any]:
    import torch

    if name.startswith((".", "/", "~")) and not Path(name).is_dir():
        raise ClassifierError(f"there is no folder {name}")
    transformers = import_extra("transformers")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        # Half precision, which many checkpoints are saved in, is many times slower on a CPU.
        model, loading = transformers.AutoModelForSequenceClassification.from_pretrained(
            name, dtype=torch.float32, output_loading_info=True, trust_remote_code=False
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except Exception as error:
        raise ClassifierError(
            f"cannot load the classifier {name!r} ({describe(error)}); "
            "--model takes a Hugging Face name or folder, module:function or file.py:function"
        ) from error

    # Transformers fills either gap silently, and the scores would be those of a coin.
    if loading["missing_keys"]:
        raise ClassifierError(f"{name} has no trained classification head; use a fine-tuned model")
    if len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise ClassifierError(f"{name} has no tokenizer; save one there with tokenizer.save_pretrained")
    if model.config.num_labels < 2 or model.config.problem_type == "multi_label_classification":
        raise ClassifierError(f"{name} gives scores, not one label of several; {_USE_A_FUNCTION}")
    return tokenizer, model.to("cuda" if torch.cuda.is_available() else "cpu").eval()


def _max_tokens(tokenizer: Any, config: Any) -> int:
    positions = getattr(config, "max_position_embeddings", None) or 0
    if positions <= 0:
        return int(min(tokenizer.model_max_length, DEFAULT_MAX_TOKENS))
    if tokenizer.model_max_length <= positions:
        return int(tokenizer.model_max_length)
    return int(positions - RESERVED_POSITIONS)


def _fingerprint(name: str) -> str:
    """A folder's model files by size and date; a hub model by the folder that names its commit."""
    folder = Path(name).resolve()
    if not folder.is_dir():
        return str(Path(import_extra("transformers.utils").cached_file(name, "config.json")).parent)
    patterns = ("*.safetensors", "*.bin", "*.model", "*config.json", "tokenizer*", "vocab*", "merges*")
    files = sorted({file for pattern in patterns for file in folder.glob(pattern)})
    return repr([(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files])
