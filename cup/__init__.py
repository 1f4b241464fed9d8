"""Recommendations from concise, readable profiles of users' reviews."""
