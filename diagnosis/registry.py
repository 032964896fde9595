"""The diagnosis methods by name. A method's module is imported only when it is asked for."""

from collections.abc import Sequence
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from geartwin.simulation.errors import InputError, suggest

if TYPE_CHECKING:
    from geartwin.diagnosis.examples import Examples
    from geartwin.diagnosis.model import Model
    from geartwin.simulation.recording import Recording
    from geartwin.simulation.spec.gearbox import Gearbox
    from geartwin.simulation.truth import Truth

DEFAULT_METHOD = "twin"
METHODS = {
    "twin": "geartwin.diagnosis.default.method:TwinMethod",
    "rms-kurtosis": "geartwin.diagnosis.methods.baselines:RmsKurtosis",
    "order-spectrum": "geartwin.diagnosis.methods.baselines:OrderSpectrum",
    "mm-gar": "geartwin.diagnosis.methods.mm_gar:MmGar",
    "autoencoder-cnn": "geartwin.diagnosis.methods.deep:AutoencoderCnn",
    "platform": "geartwin.diagnosis.methods.platform:Platform",
    "whitened": "geartwin.diagnosis.methods.health_index:Whitened",
    "turn-autoencoder": "geartwin.diagnosis.methods.health_index:TurnAutoencoder",
    "handcrafted": "geartwin.diagnosis.methods.latent:Handcrafted",
    "vae-1d": "geartwin.diagnosis.methods.latent:Vae1d",
    "vae-matrix": "geartwin.diagnosis.methods.latent:VaeMatrix",
    "vae-scalogram": "geartwin.diagnosis.methods.latent:VaeScalogram",
    "ae-1d": "geartwin.diagnosis.methods.latent:Ae1d",
    "ae-matrix": "geartwin.diagnosis.methods.latent:AeMatrix",
    "ae-scalogram": "geartwin.diagnosis.methods.latent:AeScalogram",
    "cnn-1d": "geartwin.diagnosis.methods.convolutional:Cnn1d",
    "cnn-matrix": "geartwin.diagnosis.methods.convolutional:CnnMatrix",
    "cnn-scalogram": "geartwin.diagnosis.methods.convolutional:CnnScalogram",
    "mixnet": "geartwin.diagnosis.methods.convolutional:MixNet",
}
"""Each name's `Model`, as module:class."""


def model_type(method: str) -> "type[Model]":
    """The class that trains a method, and as which its models are stored."""
    if method not in METHODS:
        raise InputError(f'"{method}" is not a diagnosis method. {suggest(method, METHODS)}')
    return resolve_name(METHODS[method])


def usable_type(method: str) -> "type[Model]":
    """The same, but refused before any work is done if the method needs torch and that is not installed."""
    from geartwin.diagnosis.networks.network import require_torch

    if (found := model_type(method)).needs_torch:
        require_torch(f'"{method}"')
    return found


def method_name(model: "Model") -> str:
    """The name under which `model_type` finds a model's class."""
    return {path: name for name, path in METHODS.items()}[f"{type(model).__module__}:{type(model).__name__}"]


def train(
    method: str,
    gearbox: "Gearbox",
    recordings: "Sequence[Recording]" = (),
    truths: "Sequence[Truth]" = (),
    synthetic: "Examples | None" = None,
    **settings: Any,
) -> "Model":
    """Train a method on a machine's recordings, and on `synthetic` (simulated or surrogate) ones.

    `settings` are `seed`, `false_alarm_rate`, `workers` and `progress`, and the method's own.
    """
    from geartwin.diagnosis.examples import Examples
    from geartwin.diagnosis.model import Training

    common = {key: settings.pop(key) for key in list(settings) if key in Training.__dataclass_fields__}
    training = Training(gearbox, Examples(recordings, truths), synthetic or Examples(), **common)
    return usable_type(method).train(training, **settings)
