"""Profiles and lab files, validated into frozen types."""
