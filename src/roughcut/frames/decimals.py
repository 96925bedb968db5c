"""A 32-bit float stands for the decimal that it prints as: 0.7, and not 0.699999988."""

import numpy as np

from roughcut.parallel import kernel


def as_doubles(numbers: np.ndarray) -> np.ndarray:
    """Floats of any width as 64-bit floats. Their order stays as it is."""
    if numbers.itemsize == 2:
        return numbers.astype(str).astype(np.float64)
    doubles = numbers.astype(np.float64, copy=False)
    if numbers.itemsize == 4:
        _shorten(doubles.ravel("K"))
    return doubles


@kernel
def _shorten(doubles: np.ndarray) -> None:
    """Give each number the fewest digits that still round to the same 32-bit float."""
    tens, magnitude = 10.0 ** np.arange(-46.0, 56.0), 0
    for index in range(len(doubles)):
        number = doubles[index]
        if not np.isfinite(number) or (number == np.rint(number) and abs(number) < 1 << 24):
            continue
        if not tens[magnitude + 46] <= abs(number) < tens[magnitude + 47]:  # Neighbours often share it.
            magnitude = int(np.floor(np.log10(abs(number))))
        for digits in range(6, 10):  # Six digits always survive a float, and nine always tell it.
            places = digits - 1 - magnitude
            power = tens[abs(places) + 46]
            short = np.rint(number * power) / power if places > 0 else np.rint(number / power) * power
            if np.float32(short) == number:
                doubles[index] = short
                break
