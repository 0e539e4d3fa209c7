"""A small site whose pages can be asked for in words that they don't hold."""

from tests.support.website import links

# An empty variable counts as unset.
DEFAULT_MODELS = {"ORBWEAVE_EMBEDDING_MODEL": ""}

FILLER = "<p>" + "Our office chairs are tested in the workshop by the people who designed them. " * 6 + "</p>"


def article(title, text, language="en"):
    return f'<html lang="{language}"><title>{title}</title><main><h1>{title}</h1>{text}</main>'


def site_of(pages):
    return {"/": article("Index", links(*pages)), **pages}


HELP_DESK = site_of(
    {
        "/refunds": article("Refunds", "<p>Return a purchase within thirty days, and we reimburse the full price.</p>"),
        "/delivery": article("Delivery", "<p>Parcels leave our warehouse daily, and arrive within a week.</p>"),
        "/careers": article("Careers", "<p>We are hiring engineers. Send your application to the recruiting team.</p>"),
        "/chair": article(
            "The chair",
            f'<h2 id="story">Story</h2>{FILLER}<h2 id="care">Care</h2>{FILLER}'
            '<h3 id="stains">Stains</h3><p>Blot spilled wine or coffee off the fabric with a damp cloth and soap.</p>',
        ),
        "/zh": article("门店营业时间", "<p>我们的门店每天早上九点开门，晚上六点关门，周日休息。</p>", "zh"),
    }
)

MONEY_BACK = "how can I get my money back"
