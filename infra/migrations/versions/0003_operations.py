"""The installation's identity, its workers, the audit log, rate limits, and what a job's parts hand over."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "installation",
        sa.Column("id", sa.String(), primary_key=True),
        sa.Column("marked", sa.Boolean(), nullable=False),
        sa.Column("swept", sa.DateTime(timezone=True), nullable=False),
        sa.Column("deleting_resumes", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_table(
        "worker",
        sa.Column("id", sa.String(), primary_key=True),
        sa.Column("lane", sa.String(), primary_key=True),
        sa.Column("until", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_table(
        "audit_entry",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("time", sa.DateTime(timezone=True), nullable=False, index=True),
        sa.Column("key", sa.Integer(), nullable=False),
        sa.Column("key_name", sa.String(), nullable=False),
        sa.Column("operation", sa.String(), nullable=False),
        sa.Column("fleet", sa.String(), index=True),
        sa.Column("classifier", sa.String()),
        sa.Column("request", sa.String(), nullable=False),
        sa.Column("body", sa.String()),
        sa.Column("request_id", sa.String()),
        sqlite_autoincrement=True,
    )
    op.add_column("api_key", sa.Column("requests_per_minute", sa.Integer()))
    op.add_column("job", sa.Column("handed", sa.JSON()))
    # An ended job's input has been deleted, and a backup must not look for it.
    op.execute("UPDATE job SET files = '[]' WHERE ended IS NOT NULL")
