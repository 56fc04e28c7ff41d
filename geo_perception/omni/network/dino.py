"""A frozen DINO, by its name on the Hugging Face Hub or from a folder."""

import inspect

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from geo_perception.errors import InputError
from geo_perception.omni.network.layers import precision_of

PATCH_ROWS = 10  # whatever the panorama's size: this stream is for layout, and attention's cost is quadratic
IMAGENET_MEAN, IMAGENET_SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Dino(nn.Module):
    mean: Tensor
    spread: Tensor

    def __init__(self, name: str) -> None:
        super().__init__()
        try:
            import transformers
        except ImportError:
            raise InputError("the teacher needs transformers; install this package's `train` extra") from None
        transformers.logging.disable_progress_bar()
        try:
            # No pickles, and no code from the Hub.
            self.model = transformers.AutoModel.from_pretrained(name, use_safetensors=True, trust_remote_code=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot load the DINO model {name}: {str(error).splitlines()[0]}") from error
        if not isinstance(getattr(self.model.config, "patch_size", None), int):
            raise InputError(f"{name} is a {self.model.config.model_type} model; expected a DINO vision transformer")
        self.patch, self.channels = self.model.config.patch_size, 2 * self.model.config.hidden_size
        first_dino = "interpolate_pos_encoding" in inspect.signature(self.model.forward).parameters
        self.any_size = {"interpolate_pos_encoding": True} if first_dino else {}
        self.register_buffer("mean", torch.tensor(IMAGENET_MEAN).view(3, 1, 1), persistent=False)
        self.register_buffer("spread", torch.tensor(IMAGENET_SPREAD).view(3, 1, 1), persistent=False)
        self.eval().requires_grad_(False)

    def forward(self, images: Tensor) -> Tensor:
        """RGB in 0..1 -> the middle and last blocks' patches, (B, channels, PATCH_ROWS, columns)."""
        columns = round(PATCH_ROWS * images.shape[3] / images.shape[2])
        if (blocks := images.shape[2] // (PATCH_ROWS * self.patch)) > 1:
            images = F.avg_pool2d(images, blocks)
        images = F.interpolate(images, (PATCH_ROWS * self.patch, columns * self.patch), mode="bilinear")
        pixels = precision_of(self, (images - self.mean) / self.spread)
        output = self.model(pixels, output_hidden_states=True, **self.any_size)
        levels = output.hidden_states[len(output.hidden_states) // 2], output.last_hidden_state
        # The class token and any registers come first.
        patches = torch.cat([F.layer_norm(x[:, -PATCH_ROWS * columns :], x.shape[2:]) for x in levels], 2)
        return patches.unflatten(1, (PATCH_ROWS, columns)).permute(0, 3, 1, 2)
