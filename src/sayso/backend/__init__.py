"""The back end: measures to scores, and the thresholds that the scores must pass."""
