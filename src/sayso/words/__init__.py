"""Passwords as word HMMs, on any features: building, aligning and checking them."""
