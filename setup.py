"""scrapyd-deploy builds its egg with this file, and writes a worse one if there is none. See pyproject.toml."""

from setuptools import setup

setup()
