"""Whitening by a few vectors, without ever forming their (size, size) scatter."""

from dataclasses import dataclass

import numpy as np

from sayso.units import Floats


@dataclass(frozen=True)
class Whitener:
    """Shrinks every direction that its members have.

    For members X, the metric (I + XᵀX / ridge)⁻¹ is I - Xᵀ (XXᵀ + ridge I)⁻¹ X (Woodbury).
    """

    members: Floats  # (members, size) unit vectors
    inverse: Floats  # (members, members): of their Gram matrix plus the ridge

    @staticmethod
    def of(members: Floats, ridge: float) -> "Whitener":
        return Whitener(members, np.linalg.inv(members @ members.T + ridge * np.eye(len(members))))

    def compare(self, first: Floats, second: Floats) -> tuple[float, float]:
        """The whitened cosine of two unit vectors, and the share of the first that is removed."""
        products = np.stack([first, second]) @ self.members.T
        (removed, shared), (_, other) = products @ self.inverse @ products.T
        cosine = (first @ second - shared) / np.sqrt((1 - removed) * (1 - other))
        return float(cosine), float(removed)
