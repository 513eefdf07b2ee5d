"""From a case to its verdict: plan, job, target, judge."""
