"""Installing musicnn's weights from their authors' release. It is the only thing that Segue ever downloads."""

import hashlib
import math
import subprocess
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from segue.analysis.musicnn import KERNELS, TAGS, Layer, Network
from segue.analysis.spectrum import Floats
from segue.errors import LibraryError, NewerFormatError, SegueError
from segue_tools.files import replace_file, writing_in
from segue_tools.home import home

RELEASE = "musicnn==0.1.0"
WHEEL = "musicnn-0.1.0-py3-none-any.whl"

_CHECKPOINT = "MSD_musicnn/.data-00000-of-00001"
_CHECKPOINT_BYTES = 9_465_596
_CHECKPOINT_SHA256 = "8579734ee6388f799ed0def4bbd0d1fdcbeaf213ef2a9dc860917bd76a303de6"

# The authors' layers in order, as Segue names them, and their kernels' shapes. A normalisation follows each
# convolution, and comes before each dense layer.
CONVOLUTIONS = {
    "timbre0": (7, 38, 204),
    "timbre1": (7, 67, 204),
    "time0": (128, 1, 51),
    "time1": (64, 1, 51),
    "time2": (32, 1, 51),
    "middle0": (7, 561, 64),
    "middle1": (7, 64, 64),
    "middle2": (7, 64, 64),
}
_DENSE = ((1506, 200), (200, len(TAGS)))
_FIRST_LAYERS = 5
_EPSILON = np.float32(1e-3)  # TensorFlow's, in a normalisation

Checkpoint = Mapping[str, Floats]  # by TensorFlow's names


def network_file() -> Path:
    return home() / "musicnn"


def install(source: Path | None = None) -> Path:
    """Store the network under Segue's home, from a wheel, its checkpoint, a folder with either, or the index."""
    network = pruned(read_checkpoint(source))
    path = network_file()
    with writing_in(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, network.to_bytes())
    return path


def remove() -> bool:
    """Delete the network, and say whether it was installed."""
    was_there = network_file().exists()
    network_file().unlink(missing_ok=True)
    return was_there


def installed() -> Network | None:
    try:
        return Network.from_bytes(network_file().read_bytes())
    except FileNotFoundError:
        return None
    except NewerFormatError as error:
        raise NewerFormatError(f"A later Segue wrote {network_file()}. Upgrade Segue.") from error
    except LibraryError as error:
        raise SegueError(f"{network_file()} is damaged. Run `segue musicnn install` again.") from error


def is_worth_mentioning() -> bool:
    """Tell whether to mention the network: only once, and never to someone who has had it."""
    marker = network_file().with_suffix(".mentioned")
    is_news = not (marker.exists() or network_file().exists())
    if not marker.exists():
        marker.touch()
    return is_news


def read_checkpoint(source: Path | None = None) -> Checkpoint:
    """Read the authors' weights as they are, if they have the pinned hash."""
    with tempfile.TemporaryDirectory() as folder:
        source = source or _download(Path(folder))
        data = _checkpoint_in(source)
    if hashlib.sha256(data).hexdigest() != _CHECKPOINT_SHA256:
        raise SegueError(f"{source.name or source} does not hold the weights of {WHEEL}, or is damaged.")
    tensors, offset = {}, 0
    for name, shape in sorted(_tensor_shapes().items()):  # TensorFlow writes them in this order, end to end
        tensors[name] = np.frombuffer(data, "<f4", math.prod(shape), offset).reshape(shape)
        offset += tensors[name].nbytes
    return tensors


def _download(folder: Path) -> Path:
    """Fetch the wheel with pip, which knows the user's index, proxy and certificates. Nothing in it is run."""
    options = ["--no-deps", "--only-binary", ":all:", "--no-input", "--disable-pip-version-check", "--quiet"]
    command = [sys.executable, "-P", "-m", "pip", "download", *options, "--dest", str(folder), RELEASE]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", stdin=subprocess.DEVNULL)
    if done.returncode:
        reason = done.stderr.strip().rpartition("\n")[2].removeprefix("ERROR: ").rstrip(".")
        raise SegueError(
            f"pip could not download musicnn: {reason}. Check the connection and pip's index, or get {WHEEL} "
            "another way and give it to --from."
        )
    return folder / WHEEL


def _checkpoint_in(source: Path) -> bytes:
    if source.is_dir():
        places = [WHEEL, Path(_CHECKPOINT).name, *(f"{'musicnn/' * depth}{_CHECKPOINT}" for depth in range(3))]
        if not (found := [source / place for place in places if (source / place).is_file()]):
            raise SegueError(f"{source} holds neither {WHEEL} nor its folder MSD_musicnn.")
        source = found[0]
    try:
        with zipfile.ZipFile(source) as wheel, wheel.open(f"musicnn/{_CHECKPOINT}") as file:
            return file.read(_CHECKPOINT_BYTES + 1)
    except (zipfile.BadZipFile, KeyError, zlib.error, EOFError):  # the checkpoint itself, unless the hash says not
        with source.open("rb") as file:
            return file.read(_CHECKPOINT_BYTES + 1)


def _tensor_shapes() -> dict[str, tuple[int, ...]]:
    kernels: dict[str, tuple[int, ...]] = {
        **{numbered("conv2d", number): shape for number, shape in enumerate(CONVOLUTIONS.values())},
        **{numbered("dense", number): shape for number, shape in enumerate(_DENSE)},
    }
    learned = {f"{name}/kernel": shape for name, shape in kernels.items()}
    learned |= {f"{name}/bias": shape[-1:] for name, shape in kernels.items()}
    shapes: dict[str, tuple[int, ...]] = {"beta1_power": (), "beta2_power": ()}
    for number, size in enumerate([1, *(shape[-1] for shape in CONVOLUTIONS.values()), *_DENSE[0]]):
        name = numbered("batch_normalization", number)
        learned |= {f"{name}/{part}": (size,) for part in ("beta", "gamma")}
        shapes |= {f"{name}/{part}": (size,) for part in ("moving_mean", "moving_variance")}
    return shapes | {name + slot: shape for name, shape in learned.items() for slot in ("", "/Adam", "/Adam_1")}


def numbered(kind: str, number: int) -> str:
    """Name a layer as TensorFlow does."""
    return f"{kind}_{number}" if number else kind


def normalisation(checkpoint: Checkpoint, number: int) -> tuple[Floats, Floats]:
    """Reduce a batch normalisation to its scale and its shift."""
    name = numbered("batch_normalization", number)
    scale = checkpoint[f"{name}/gamma"] / np.sqrt(checkpoint[f"{name}/moving_variance"] + _EPSILON)
    return scale, checkpoint[f"{name}/beta"] - scale * checkpoint[f"{name}/moving_mean"]


def convolution(checkpoint: Checkpoint, number: int) -> Layer:
    name = numbered("conv2d", number)
    kernel = checkpoint[f"{name}/kernel"].transpose(2, 0, 1)
    return Layer(kernel, checkpoint[f"{name}/bias"], *normalisation(checkpoint, number + 1))


def pruned(checkpoint: Checkpoint) -> Network:
    """Leave out the first layer's filters that are zero, and add their constant outputs to the biases after them."""
    layers = {name: convolution(checkpoint, number) for number, name in enumerate(CONVOLUTIONS)}
    alive, constants = [], []
    for name, layer in list(layers.items())[:_FIRST_LAYERS]:
        sizes = np.linalg.norm(layer.kernel, axis=(1, 2))
        kept = sizes >= np.sort(sizes)[-KERNELS[name][0]]
        layers[name] = Layer(layer.kernel[kept], layer.bias[kept], layer.scale[kept], layer.shift[kept])
        alive.append(kept)
        constants.append(np.where(kept, 0, layer.finish(np.zeros((1, 1), np.float32))[:, 0]))
    read, constant = np.concatenate(alive), np.concatenate(constants)
    middle = layers["middle0"]
    bias = middle.bias + middle.kernel.sum(axis=1) @ constant
    layers["middle0"] = Layer(middle.kernel[..., read], bias, middle.scale, middle.shift)

    # The dense layer reads each channel's highest and mean: those of the first layer, then of the middle ones.
    kernel, (scale, shift) = checkpoint["dense/kernel"].T, normalisation(checkpoint, len(CONVOLUTIONS) + 1)
    later = (0, len(scale) - 2 * len(read))
    read, constant = np.pad(read.repeat(2), later, constant_values=True), np.pad(constant.repeat(2), later)
    bias = checkpoint["dense/bias"] + kernel @ (constant * scale + shift)
    layers["summary"] = Layer((kernel * scale)[:, read], bias, *normalisation(checkpoint, len(CONVOLUTIONS) + 2))
    ones = np.ones(len(TAGS), np.float32)
    layers["tags"] = Layer(checkpoint["dense_1/kernel"].T, checkpoint["dense_1/bias"], ones, 0 * ones)
    layers["input"] = Layer(ones[:1, None], 0 * ones[:1], *normalisation(checkpoint, 0))
    return Network({name: layers[name] for name in KERNELS})
