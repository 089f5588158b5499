"""A small ONNX model that turns text into unit vectors, on this machine. Needs `nightdesk[semantic]`."""

import os
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .errors import NightdeskError
from .text import encodable, one_line

Vectors = NDArray[np.float32]

_TOKENIZER = "tokenizer.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_MOST_TOKENS, _MOST_CHARACTERS = 256, 4_000

# Both libraries report usage unless told not to before they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"


class Embedder:
    """Building one blocks. It may then be used from several threads."""

    def __init__(self, tokenizer: Path, weights: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        try:
            self._tokenizer = Tokenizer.from_file(str(tokenizer)).compile()
            self._truncation = Truncation(_MOST_TOKENS)
            self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
            self._inputs = [given.name for given in self._session.get_inputs()]
            self.dimensions = len(self._embed("a"))
        except Exception as error:
            raise NightdeskError(f"{weights} is no embedding model: {one_line(str(error), 200)}") from error
        self.identity = f"{zlib.crc32(weights.read_bytes(), zlib.crc32(tokenizer.read_bytes())):08x}"
        """Vectors compare only with those of the same identity."""

    def embed(self, texts: Iterable[str]) -> Vectors:
        # One by one: padding costs more than a batch saves, and quantizing lets a batch's texts interfere.
        return np.array([self._embed(text) for text in texts], np.float32).reshape(-1, self.dimensions)

    def _embed(self, text: str) -> Vectors:
        text = encodable(text[:_MOST_CHARACTERS])
        ids = np.array(
            [self._tokenizer.encode(text, padding=None, truncation=self._truncation).ids], np.int64
        )
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        tokens = self._session.run(None, {name: given[name] for name in self._inputs})[0][0]
        mean = np.atleast_2d(tokens).mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean), np.float32)


def local_files(model: str) -> tuple[Path, Path] | None:
    """The tokenizer and weights, from a folder or from Hugging Face's cache. Asks no server."""
    # A relative path would let a folder in the workspace stand in for the model.
    if (folder := Path(model).expanduser()).is_absolute():
        if files := _pick(lambda name: str(folder / name) if (folder / name).is_file() else None):
            return files
        raise NightdeskError(f"{folder} must hold {_TOKENIZER}, and model.onnx or onnx/model.onnx.")
    from huggingface_hub import try_to_load_from_cache

    try:
        return _pick(lambda name: try_to_load_from_cache(model, name))
    except ValueError as error:
        raise NightdeskError(f"{model} is neither a name on Hugging Face nor an absolute path.") from error


def downloaded_files(model: str) -> tuple[Path, Path]:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError
    from huggingface_hub.utils import disable_progress_bars  # type: ignore[attr-defined]

    def download(name: str) -> str | None:
        try:
            return hf_hub_download(model, name)
        except RemoteEntryNotFoundError:
            return None
        except Exception as error:
            raise NightdeskError(f"{model} cannot be downloaded: {one_line(str(error), 200)}") from error

    disable_progress_bars()
    if files := _pick(download):
        return files
    raise NightdeskError(f"{model} has no {_TOKENIZER} with ONNX weights.")


def _pick(find: Callable[[str], object]) -> tuple[Path, Path] | None:
    weights = next((path for path in map(find, _WEIGHTS) if isinstance(path, str)), None)
    tokenizer = find(_TOKENIZER)
    return (Path(tokenizer), Path(weights)) if weights and isinstance(tokenizer, str) else None
