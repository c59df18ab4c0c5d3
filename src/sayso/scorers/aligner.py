"""What a scorer that has word HMMs offers to the search for the password in a call."""

from abc import ABC, abstractmethod
from typing import Any

from sayso.units import Floats
from sayso.words.alignment import Track
from sayso.words.hmms import Words


class Aligner(ABC):
    @abstractmethod
    def words(self, template: Any) -> Words: ...

    @abstractmethod
    def track(self, call: Any) -> Track:
        """In the features of `words`."""

    @abstractmethod
    def state_ratios(self, template: Any, call: Any) -> Floats:
        """(states, frames): the cepstra's LLRs against the UBM, for each feature."""
