"""Counting and finding bits, in forms that the compiler turns into single instructions."""

from roughcut.parallel import inlined, signed, unsigned


@inlined
def ones(word: int) -> int:
    """How many bits are set."""
    bits = unsigned(word)
    bits -= bits >> unsigned(1) & unsigned(0x5555555555555555)
    bits = (bits & unsigned(0x3333333333333333)) + (bits >> unsigned(2) & unsigned(0x3333333333333333))
    bits = bits + (bits >> unsigned(4)) & unsigned(0x0F0F0F0F0F0F0F0F)
    return signed(bits * unsigned(0x0101010101010101) >> unsigned(56))


@inlined
def lowest(word: int) -> int:
    """The position of the lowest bit that is set."""
    return ones(~word & signed(unsigned(word) - unsigned(1)))
