"""What decides a model's content, beside its recipe."""

from normalizer.catalog import REGISTRY
from normalizer.digests import PACKAGE, code_of, digest_of


def source_digest() -> str:
    code = code_of("build.compiler", *(entry.path.rpartition(".")[0] for entry in REGISTRY))
    data = sorted(path for path in (PACKAGE / "tables" / "data").rglob("*") if path.is_file())
    return digest_of([*code, *data])
