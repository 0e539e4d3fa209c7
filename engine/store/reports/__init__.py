"""SQL that only reads, for reports, metrics and exports."""
