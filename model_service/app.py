from infra.web.app import service_app
from model_service.alerts import routes as alerts
from model_service.alerts import webhook_routes as webhooks
from model_service.chronicles import routes as chronicles
from model_service.layover import routes as layover
from model_service.models import routes as models
from model_service.monitors import routes as monitors
from model_service.predictions import routes as predictions
from model_service.studies import routes as studies

app = service_app(
    "model",
    [
        models.router,
        predictions.router,
        layover.router,
        studies.router,
        chronicles.router,
        monitors.router,
        monitors.plots,
        alerts.router,
        webhooks.router,
    ],
)
