"""Signal models as people write them in PyTorch, and export them with torch.onnx."""

import logging
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import torch
import torchaudio
from numpy.typing import NDArray
from torch import Tensor

Forward = Callable[[Tensor], Tensor]
RATE = 16000


def mel_bank(size: int, bands: int) -> Tensor:
    return torchaudio.functional.melscale_fbanks(size // 2 + 1, 0, RATE / 2, bands, RATE).T


def power(x: Tensor, size: int, hop: int) -> Tensor:
    window = torch.hann_window(size, dtype=x.dtype)
    spectra = torch.stft(x, size, hop, window=window, return_complex=True)
    return torch.view_as_real(spectra).square().sum(-1)


def whisper_log_mel() -> Forward:
    bank = mel_bank(400, 80)

    def forward(x: Tensor) -> Tensor:
        level = (bank.to(x) @ power(x, 400, 160)[..., :-1]).clamp(min=1e-10).log10()
        return (torch.maximum(level, level.max() - 8) + 4) / 4

    return forward


def mfcc() -> Forward:
    bank, basis = mel_bank(512, 40), torchaudio.functional.create_dct(13, 40, "ortho").T
    return lambda x: basis.to(x) @ (bank.to(x) @ power(x, 512, 160) + 1e-6).log()


def eeg_spectra() -> Forward:
    return lambda x: torch.view_as_real(torch.fft.rfft(x)).square().sum(-1)


def long_convolution() -> Forward:
    taps = torch.randn(8, 3000) / 50

    def forward(x: Tensor) -> Tensor:
        product = torch.fft.rfft(x, 6000) * torch.fft.rfft(taps.to(x), 6000)
        return torch.fft.irfft(product, 6000)[..., :3000]

    return forward


def range_doppler() -> Forward:
    def forward(x: Tensor) -> Tensor:
        return torch.view_as_real(torch.fft.fft2(torch.view_as_complex(x))).square().sum(-1)

    return forward


def stft_as_convolution() -> Forward:
    basis = torch.view_as_real(torch.fft.rfft(torch.diag(torch.hann_window(512).double())))
    weights = basis.permute(2, 1, 0).reshape(-1, 1, 512).float()

    def forward(x: Tensor) -> Tensor:
        real, imaginary = torch.conv1d(x[:, None], weights.to(x), stride=128).chunk(2, 1)
        return real.square() + imaginary.square()

    return forward


MODELS: dict[str, tuple[Callable[[], Forward], tuple[int, ...]]] = {
    "torch-whisper-log-mel": (whisper_log_mel, (1, 30 * RATE)),
    "torch-mfcc": (mfcc, (1, 5 * RATE)),
    "torch-eeg-spectra": (eeg_spectra, (22, 5, 200)),
    "torch-long-convolution": (long_convolution, (1, 8, 3000)),
    "torch-range-doppler": (range_doppler, (4, 64, 256, 2)),
    "torch-conv-stft": (stft_as_convolution, (1, 5 * RATE)),
}


def models() -> Iterator[tuple[str, bytes, NDArray[Any], NDArray[Any]]]:
    """Each one's name, file and input, and PyTorch's answer from float64."""
    torch.manual_seed(0)
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    for name, (make, shape) in MODELS.items():
        module, x = torch.nn.Module().eval(), 0.1 * torch.randn(shape)
        module.forward = make()
        program = torch.onnx.export(module, (x,), dynamo=True, verbose=False)
        yield (
            name,
            program.model_proto.SerializeToString(),
            x.numpy(),
            module(x.double()).float().numpy(),
        )
