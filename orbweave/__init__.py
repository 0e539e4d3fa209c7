"""The public Python names of Orbweave."""

from crawler.own_spiders.addon import Addon

__all__ = ["Addon"]
