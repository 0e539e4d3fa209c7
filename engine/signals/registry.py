"""The ranking signals in use."""

from engine.signals.clicks.click_signal import Clicks
from engine.signals.duplicates.duplicate_signal import Duplicates
from engine.signals.editions.edition_signal import Editions
from engine.signals.freshness import Freshness
from engine.signals.length import Length
from engine.signals.links.link_signal import LinkSignal
from engine.signals.protocol import Signal
from engine.signals.site_boost import SiteBoost
from engine.signals.spam.spam_signal import Spam

# They are updated in this order. Duplicates follows Links, because authority helps to choose the original.
# It comes last, because it marks the changed pages as settled.
SIGNALS: tuple[Signal, ...] = (
    Length(),
    LinkSignal(),
    Freshness(),
    Clicks(),
    SiteBoost(),
    Spam(),
    Editions(),
    Duplicates(),
)
