"""All that travels with a published checkpoint.

transformers copies remote code as a flat folder, so these modules import each other only as `from .sibling import x`.
"""
