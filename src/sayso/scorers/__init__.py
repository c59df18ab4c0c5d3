"""Scorers: each turns takes into a template, and a template and a call into named measures."""
