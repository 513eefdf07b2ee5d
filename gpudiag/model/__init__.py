"""Plain records: jobs, targets, ids, results and evidence."""
