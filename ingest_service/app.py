from infra.web.app import service_app
from ingest_service.fleets import routes as fleets
from ingest_service.quality import routes as quality
from ingest_service.records import routes as records
from ingest_service.uploads import routes as uploads

app = service_app(
    "ingest", [fleets.router, uploads.router, records.router, quality.router], [fleets.internal]
)
