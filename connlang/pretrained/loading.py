"""Loads a checkpoint without running any code of its own, and refuses all but a whole causal model."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers

from connlang.base.errors import ConnlangError, Mistake, RunFailure, counted, listing
from connlang.pretrained.checkpoint import Checkpoint, first_line, not_a_model

_SAFELY = {"trust_remote_code": False, "local_files_only": True}
_CAUSAL = (
    "give a causal model, which predicts each token from those before it, such as `openai-community/gpt2`"
)


def load_model(checkpoint: Checkpoint) -> Any:
    """Returns the checkpoint's causal language model, in float32."""
    with _reading(checkpoint, "configuration"):
        config = _configuration(checkpoint)
    with _reading(checkpoint, "weights"), torch.random.fork_rng(devices=[]), torch.inference_mode(False):
        _check_safetensors(checkpoint, config)
        # A configuration may name kernels on the hub as its implementations. The eager ones are plain torch.
        model, report = transformers.AutoModelForCausalLM.from_pretrained(
            checkpoint.folder,
            config=config,
            dtype=torch.float32,
            use_safetensors=True,
            use_kernels=False,
            attn_implementation="eager",
            experts_implementation="eager",
            ignore_mismatched_sizes=True,
            output_loading_info=True,
            **_SAFELY,
        )
        _check_causal(checkpoint.name, model)
    _check_whole(checkpoint.name, report)
    return model


def load_tokenizer(checkpoint: Checkpoint) -> Any:
    """Returns the checkpoint's tokeniser, which can say where in a text each token lies."""
    with _reading(checkpoint, "tokeniser"):
        tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint.folder, **_SAFELY)
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise Mistake(
            f"the tokeniser of `{checkpoint.name}` does not say where in a text its tokens lie",
            hint="give a model with a fast tokeniser, which is saved as `tokenizer.json`",
        )
    # Without its files, a tokeniser is made up with next to no vocabulary.
    files = {"tokenizer.json", *tokenizer.vocab_files_names.values()}
    if not any((checkpoint.folder / file).is_file() for file in files):
        raise Mistake(
            f"`{checkpoint.name}` has no tokeniser",
            hint="save the model's tokeniser beside its weights, with `save_pretrained`",
        )
    return tokenizer


@contextmanager
def _reading(checkpoint: Checkpoint, part: str) -> Iterator[None]:
    """Turns whatever a library raises over a damaged or foreign file into a mistake."""
    try:
        yield
    except ConnlangError:
        raise
    except MemoryError:
        raise RunFailure(f"`{checkpoint.name}` does not fit into memory") from None
    except Exception as error:
        if "trust_remote_code" in str(error):
            raise Mistake(
                f"`{checkpoint.name}` needs code of its own, and no model's code is run",
                hint="give a model of a kind that `transformers` itself knows",
            ) from None
        raise Mistake(
            f"the {part} of `{checkpoint.name}` cannot be loaded: {first_line(error)}",
            hint="check that its files are whole, and that this version of `transformers` can load them",
        ) from None


def _configuration(checkpoint: Checkpoint) -> Any:
    """Returns the configuration, if it is that of a model that might be causal."""
    name, folder = checkpoint.name, checkpoint.folder
    is_adapter = (folder / "adapter_config.json").exists()
    if is_adapter or not (folder / "config.json").is_file():
        raise not_a_model(name, is_adapter=is_adapter)
    config = transformers.AutoConfig.from_pretrained(folder, **_SAFELY)
    if getattr(config, "is_encoder_decoder", False):
        raise Mistake(f"`{name}` is an encoder-decoder, which predicts one text from another", hint=_CAUSAL)
    if type(config) not in transformers.MODEL_FOR_CAUSAL_LM_MAPPING:
        raise Mistake(f"`{name}` is a `{config.model_type}`, which is not a causal model", hint=_CAUSAL)
    if getattr(config, "quantization_config", None):
        raise Mistake(
            f"`{name}` is quantised, so it cannot be run in float32",
            hint="give the model that it was made from",
        )
    return config


def _check_safetensors(checkpoint: Checkpoint, config: Any) -> None:
    """Refuses weights in any other format, also where the configuration or an index of shards names them."""
    files = [getattr(config, "transformers_weights", None) or "model.safetensors"]
    index = checkpoint.folder / "model.safetensors.index.json"
    if files == ["model.safetensors"] and not (checkpoint.folder / files[0]).is_file() and index.is_file():
        files = list(json.loads(index.read_bytes())["weight_map"].values())
    if not all(file.endswith(".safetensors") and (checkpoint.folder / file).is_file() for file in files):
        raise Mistake(
            f"`{checkpoint.name}` does not have its weights as safetensors, "
            "and a pickle such as `pytorch_model.bin` is not read, as it can run code",
            hint="give a `revision` that has `model.safetensors`; or, if you trust the model, "
            "load it with `transformers`, save it with `save_pretrained`, and give that folder",
        )


def _check_causal(name: str, model: Any) -> None:
    """Refuses a model whose predictions change with later tokens. BERT loads as if it were causal."""
    size = model.get_input_embeddings().weight.shape[0]
    tokens = (size // 2 + torch.arange(6)) % size
    with torch.inference_mode():
        one, other = (
            model(input_ids=tokens[None, order], use_cache=False).logits[0, :2]
            for order in ([0, 1, 2, 3], [0, 1, 4, 5])
        )
    # A mixture of experts rounds a little differently when later tokens go to other experts.
    if (one - other).abs().max() > 1e-3 * one.std():
        raise Mistake(
            f"`{name}` sees the words after the one that it predicts, as a masked language model does",
            hint=_CAUSAL,
        )


def _check_whole(name: str, report: dict[str, Any]) -> None:
    """Refuses a model of which some weights were drawn at random, for want of them in the checkpoint."""
    lacking = sorted({*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])})
    if lacking:
        raise Mistake(
            f"`{name}` lacks {counted(len(lacking), 'array')} of weights, which would be random: "
            f"{listing(lacking, most=3)}",
            hint="give a checkpoint that was saved as a causal language model, with its output layer",
        )
