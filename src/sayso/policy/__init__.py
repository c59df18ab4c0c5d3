"""Pure rules on scores and times: decide, learn or not, lock, draw a challenge."""
