"""Finds a model's files, on the hub or in a folder, and says which version they are."""

import hashlib
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

import huggingface_hub as hub
from huggingface_hub import errors
from huggingface_hub.utils import validate_repo_id

from connlang.base.errors import ConnlangError, Mistake, RunFailure

PATIENCE = 10  # seconds for which the hub may be silent before it counts as out of reach

# The files that decide a model's numbers. None of them is code or a pickle.
_NEEDED = (
    "config.json",
    "adapter_config.json",
    "model*.safetensors",
    "model.safetensors.index.json",
    "tokenizer*.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "chat_template.jinja",
    "vocab.json",
    "vocab.txt",
    "merges.txt",
    "*.model",
)


@dataclass(frozen=True)
class Checkpoint:
    """A folder of a model's files, with the name by which the user knows the model."""

    name: str
    folder: Path
    revision: str


def find_checkpoint(model: str | Path, revision: str | None) -> Checkpoint:
    """Returns the files of a name on the hub, downloading what the cache lacks, or those of a folder."""
    if isinstance(model, str):
        folder = _snapshot(model, revision)
        return Checkpoint(model, folder, folder.name)
    if not model.is_dir():
        raise Mistake(
            f"there is no folder `{model}`",
            hint="give the folder that holds the model's `config.json`, weights and tokeniser",
        )
    digest = _digest(model)
    if revision not in (None, digest):
        raise Mistake(
            f"the folder `{model}` does not hold the revision `{revision}`",
            hint=f"leave `revision` out, or give that of its files, `{digest}`",
        )
    return Checkpoint(str(model), model, digest)


def _is_needed(file: str) -> bool:
    return "/" not in file and any(fnmatchcase(file, pattern) for pattern in _NEEDED)


def _digest(folder: Path) -> str:
    """Returns a hash of the names and contents of a folder's weights, configuration and tokeniser."""
    digest = hashlib.sha256()
    try:
        for name in sorted(path.name for path in folder.iterdir()):
            if _is_needed(name) or name.endswith(".safetensors"):
                with (folder / name).open("rb") as file:
                    digest.update(name.encode() + hashlib.file_digest(file, "sha256").digest())
    except OSError as error:
        raise Mistake(f"`{error.filename}` cannot be read: {error.strerror}") from None
    return f"sha256:{digest.hexdigest()}"


def _snapshot(name: str, revision: str | None) -> Path:
    """Returns the cache's folder for a revision. Where the hub gives no answer, the cache's copy serves."""
    try:
        validate_repo_id(name)
    except errors.HFValidationError:
        raise Mistake(
            f"`{name}` is not the name of a model on the hub",
            hint="a name looks like `openai-community/gpt2`",
        ) from None
    try:
        listing = hub.model_info(name, revision=revision, timeout=PATIENCE)
    except (
        Exception
    ) as error:  # The errors of the hub's HTTP library have no base class in common with its own.
        cached = hub.try_to_load_from_cache(name, "config.json", revision=revision)
        if isinstance(cached, str) and any(Path(cached).parent.glob("*.safetensors")):
            return Path(cached).parent
        raise _refusal(name, revision, error) from None
    try:
        return _download(name, revision, listing.sha, [each.rfilename for each in listing.siblings or ()])
    except ConnlangError:
        raise
    except Exception as error:
        if type(error) in (OSError, PermissionError):
            raise RunFailure(f"`{name}` could not be downloaded: {error}") from None
        raise _refusal(name, revision, error) from None


def _download(name: str, revision: str | None, commit: str, files: list[str]) -> Path:
    """Fetches the needed files of one commit, and returns their folder."""
    if "config.json" not in files:
        raise not_a_model(name, is_adapter="adapter_config.json" in files)
    for file in filter(_is_needed, files):
        if file != "config.json":
            hub.hf_hub_download(name, file, revision=commit)
    # This comes last, so that a copy in the cache that has it is whole.
    folder = Path(hub.hf_hub_download(name, "config.json", revision=commit)).parent
    # Asking by the branch's name makes the cache note its commit, which is needed offline.
    hub.hf_hub_download(name, "config.json", revision=revision)
    return folder


def not_a_model(name: str, *, is_adapter: bool) -> Mistake:
    if is_adapter:
        return Mistake(
            f"`{name}` is an adapter, and adapters are not loaded",
            hint="merge it into its base model, save that to a folder, and give the folder",
        )
    return Mistake(
        f"`{name}` has no `config.json`, so it is not a model for `transformers`",
        hint="give a model that was saved with `save_pretrained`",
    )


def _refusal(name: str, revision: str | None, error: Exception) -> Mistake:
    """Returns the mistake that says why the hub did not give a model."""
    if isinstance(error, errors.LocalEntryNotFoundError) and isinstance(error.__cause__, Exception):
        error = error.__cause__
    status = error.response.status_code if isinstance(error, errors.HfHubHTTPError) else None
    if isinstance(error, errors.GatedRepoError):
        return Mistake(
            f"`{name}` is gated: its owners must grant access to it",
            hint="ask for access on its page on the hub, then log in with `hf auth login`",
        )
    is_unknown = isinstance(error, errors.RepositoryNotFoundError)
    if status == 404 and revision and not is_unknown:
        return Mistake(
            f"the hub has no revision `{revision}` of `{name}`",
            hint="give a branch, a tag or a commit's hash, or leave `revision` out",
        )
    if status == 404 or is_unknown:
        return Mistake(
            f"the hub has no model `{name}`",
            hint="check the spelling; for a private model, log in with `hf auth login`",
        )
    if status is not None:
        return Mistake(
            f"the hub did not give `{name}`: it answered with the status {status}",
            hint="check the name and `hf auth whoami`" if status in (401, 403) else "try again later",
        )
    wanted = f"the revision `{revision}` of `{name}`" if revision else f"`{name}`"
    if isinstance(error, errors.OfflineModeIsEnabled):
        return Mistake(
            f"{wanted} has not been downloaded, and `HF_HUB_OFFLINE` forbids it",
            hint="unset `HF_HUB_OFFLINE` for one run, or give a folder that holds the model",
        )
    return Mistake(
        f"{wanted} has not been downloaded, and the hub cannot be reached ({first_line(error)})",
        hint="connect to the network for one run, or give a folder that holds the model",
    )


def first_line(error: Exception) -> str:
    """Returns the opening of a library's message."""
    return str(error).strip().partition("\n")[0] or type(error).__name__
