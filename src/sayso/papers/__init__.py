"""The experiments of both papers, on any Kaldi folder of repeated words."""
