"""A reference for Example 4, which has no closed form: Fourier modes in space, and split steps in time."""

import numpy as np
from scipy import fft

HALF_WIDTH = 5.0


def split_step(x: np.ndarray, times: np.ndarray, modes: int = 1024, step: float = 2e-5) -> np.ndarray:
    """u(x, t) for i u_t + u_xx / 2 + |u|² u = 0, periodic on [-5, 5], from 2 sech x. `times` rise from zero.

    Each half of the equation is solved exactly, as a turn of phase, and Strang's ordering makes the whole second
    order. The start has a kink at the seam, so the modes decay only as 1/k². Splitting resonates if the highest mode
    turns by more than π in a step, which the defaults avoid.
    """
    nodes = np.linspace(-HALF_WIDTH, HALF_WIDTH, modes, endpoint=False)
    k = 2 * np.pi * fft.fftfreq(modes, 2 * HALF_WIDTH / modes)
    spectrum, spectra = fft.fft(2 / np.cosh(nodes)), []
    for gap in np.diff(times, prepend=0):
        count = int(np.ceil(gap / step))
        dt = gap / max(count, 1)
        half_turn = np.exp(-0.25j * k**2 * dt)
        for _ in range(count):
            u = fft.ifft(half_turn * spectrum)
            spectrum = half_turn * fft.fft(u * np.exp(1j * dt * (u.real**2 + u.imag**2)))
        spectra.append(spectrum)
    return np.exp(1j * np.outer(x + HALF_WIDTH, k)) @ np.transpose(spectra) / modes
