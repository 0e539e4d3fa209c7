"""A public manual and a protected site. Each word in HIDDEN stands where no outsider may read it."""

from tests.support.website import redirect
from tests.web.library import linked, page

HIDDEN = ("wombat", "quokka", "numbat", "bilby", "zanzibar")

KEYS = """<nav><a href="/">Home menu</a></nav><p>A key signs every request that your server sends.</p>
<h2 id="rotating">Rotating a key</h2>
<p>To rotate a key, create its successor first. The old key stays valid for 30 days after that, so that your
<a href="limits">servers</a> have time to change:</p>
<pre><code class="language-sh">acme keys rotate \\
    --grace 30d</code></pre>
<p class="internal">The wombat override skips the grace period.</p>
<h2 id="revoking">Revoking a key</h2>
<p>A stolen key must be revoked at once. Requests that it has signed are refused from then on, and the owner gets a
letter. <span data-nosnippet>Call the quokka desk.</span></p>"""

PLANS = "".join(f"<tr><td>Plan{n}<td>{n}00 requests in a minute" for n in range(1, 80))

DOCS = linked(
    "Acme",
    {
        "/keys": page("Keys", KEYS),
        "/old-keys": redirect("/keys"),
        "/limits": page("Limits", f"<table><tr><th>Plan<th>Allowance{PLANS}</table>"),
        "/faq": page(
            "Questions",
            "<p>Where are the invoices sent?<p>They go to the billing contact &lt;img src=x onerror=alert(1)&gt;."
            '<h2>See also</h2><ul><li><a href="/keys">Parking a bicycle</a></ul>',
        ),
        "/zh": page("退款", "<p>申请退款需要提供订单号码。款项会在三个工作日内退回。</p>", language="zh-CN"),
        "/unarchived": page(
            "Prices", "<p>The discount code is numbat.</p>", '<meta name="robots" content="noarchive">'
        ),
        "/unquoted": page("Offices", "<p>The door code is bilby.</p>", '<meta name="robots" content="nosnippet">'),
    },
)

VAULT = linked("Vault", {"/plan": page("Merger", "<p>The merger partner is Zanzibar Holdings, as agreed in May.</p>")})
