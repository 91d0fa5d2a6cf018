"""The units of a run's results."""

from dataclasses import dataclass

# By the last word in the name of a quantity or a column.
PHYSICAL = {
    "time": "ps",
    "r": "nm",
    "q": "nm⁻¹",
    "msd": "nm²",
    "diffusion": "nm²/ps",
    "velocity": "nm/ps",
    "energy": "kJ/mol",
    "virial": "kJ/mol",
    "stress": "kJ/mol/nm³",
    "gyration": "nm",
    "end": "nm",
}
# What a column's name may have after that.
QUALIFIERS = {"x", "y", "z", "xx", "yy", "zz", "xy", "xz", "yz", "corrected"}


@dataclass(frozen=True)
class Units:
    physical: bool  # or else the configuration's own, which have no names

    def of(self, quantity: str) -> str:
        """Takes a column's name too, such as `velocity_z.TYPE`."""
        words = [word for word in quantity.partition(".")[0].split("_") if word not in QUALIFIERS]
        return PHYSICAL.get(words[-1], "") if self.physical and words else ""

    def label(self, text: str, quantity: str = "") -> str:
        unit = self.of(quantity or text)
        return f"{text} ({unit})" if unit else text

    def after(self, number: str, quantity: str) -> str:
        return f"{number} {self.of(quantity)}".rstrip()
