"""Scoring models: metrics, protocols and reports."""
