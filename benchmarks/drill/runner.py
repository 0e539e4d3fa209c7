"""scrapyd's runner, with the job's process id in its User-Agent, so that a site can tell one job from another."""

import os

from scrapyd.runner import main

os.environ["ORBWEAVE_CONTACT"] = f"job-{os.getpid()}"
main()
