"""A model, which is named scorers and a back end, and the one function that judges a call."""
