"""Is one system better than another? A judge on every pair of outputs, and blind labels on a few."""
