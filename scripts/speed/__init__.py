"""The speed comparison that `scripts/compare-speed` runs."""
