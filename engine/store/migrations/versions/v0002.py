"""The second format."""


def upgrade() -> None:
    pass
