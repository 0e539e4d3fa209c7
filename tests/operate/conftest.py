from tests.operate.obstacles import ledger, nowhere  # noqa: F401
