"""The model in use, and its replacement when its file changes."""

import logging
import threading
from pathlib import Path

from normalizer import ModelError, NormalizerError
from stream.hosting import runtime
from stream.hosting.loading import load_normalizer
from stream.hosting.metrics import EventMetrics
from stream.settings import HostSettings

log = logging.getLogger(__name__)

# A file is loaded once two checks in a row find it the same, so a copy in progress is left alone.
CHECK_SECONDS = 1.0
# An honest post and a disguised one, so that the trial runs every stage of the model.
TRIAL_TEXTS = ["Good morning, everyone!", "you are an 1d10t, a f\N{ZERO WIDTH SPACE}ool and s.t.u.p.i.d"]

FileVersion = tuple[int, ...] | None


class ModelFile:
    """Loading happens beside the work. A batch reads `transformer` once, so it sees one model only."""

    def __init__(self, path: Path, settings: HostSettings, metrics: EventMetrics) -> None:
        self._path = path
        self._settings = settings
        self._metrics = metrics
        self._tried = self._last_seen = self._version()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._keep_checking, name="model-file")
        self._load()

    def watch(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Waits for a load that is under way, since torch aborts a process that exits around it."""
        self._stopping.set()
        self._thread.join()

    def check(self) -> None:
        """Load the file if it is new and has stopped changing."""
        previous, self._last_seen = self._last_seen, self._version()
        if self._last_seen != previous or self._last_seen == self._tried:
            return
        self._tried = self._last_seen
        try:
            self._load()
        except Exception as error:
            # Whatever is wrong with the new file, the old model still works.
            cause = str(error) if isinstance(error, NormalizerError) else type(error).__name__
            log.error(
                "Refused the new model file and kept the old model: %s", cause, extra={"model": self.model_id}
            )
            self._metrics.model_reloads.labels("refused").inc()
        else:
            log.info("Loaded a new model", extra={"model": self.model_id})
            self._metrics.model_reloads.labels("loaded").inc()

    def _keep_checking(self) -> None:
        while not self._stopping.wait(CHECK_SECONDS):
            before = self._tried
            self.check()
            # By the next check, the last batch of the old model is done.
            if self._tried != before and not self._stopping.wait(CHECK_SECONDS):
                runtime.release_freed_memory()

    def _load(self) -> None:
        settings = self._settings
        normalizer = load_normalizer(self._path, *settings.model_options)
        try:
            normalizer.changes(TRIAL_TEXTS)
        except Exception as error:
            raise ModelError(
                f"the model {self._path} fails on a sample post: {type(error).__name__}"
            ) from None
        self.transformer = settings.transformer(normalizer)
        self.model_id = normalizer.model_id
        self._metrics.model.info({"model": self.model_id})

    def _version(self) -> FileVersion:
        """Changes when the file is rewritten or renamed over, or a link to it is moved."""
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
