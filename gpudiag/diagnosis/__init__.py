"""From verdicts to findings: what went wrong, why, and what cures it."""
