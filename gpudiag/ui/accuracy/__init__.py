"""The Accuracy screen: sweeps, and their worst errors by binade."""
